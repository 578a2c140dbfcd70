crate::twins! {
    an_unsigned_counter_falls_to_zero: "for (unsigned i = 4; i > 0; i--) out[@ * t + i]++;", "4", "3" => True,
    an_unsigned_counter_falls_from_a_parameter:
        "for (unsigned i = u; i > 0; i--) out[@ * t + i]++;", "u", "(u - 1)" => True,
    a_pointer_runs_up_to_an_end:
        "if (n < 0) return; for (int *p = out + t * n; p != out + t * n + @; ++p) *p += 1;", "n", "n + 1" => True,
    a_counter_is_used_after_its_loop: "int i = t; while (i < n) i += @; out[i]++;", "64", "32" => True,
    a_do_loop_runs_once_before_its_test: "int i = 0; do { out[@ * t + i]++; } while (++i < 2);", "2", "1" => True,
    a_break_bounds_the_loop: "for (int i = 0; i < n; i++) { if (i >= @) break; out[4 * t + i]++; }", "4", "5" => True,
    a_stride_halves_from_a_parameter:
        "for (int h = n; h > 0; h /= 2) { if (t < h) s[t] += s[t + h]; @ }", "__syncthreads();", "" => True,
    a_stride_doubles_up_to_a_parameter:
        "for (int h = 1; h < n; h *= 2) { if (t % (2 * h) == 0) s[t] += s[t + h]; @ }", "__syncthreads();", "" => True,
    a_stride_with_no_closed_form_is_uniform:
        "for (int m = n; m > 1; m = (m + 1) / 2) { int h = (m + 1) / 2; if (t + h < m) s[t] += s[t + h]; @ }",
        "__syncthreads();", "" => Confirmed,
    accumulators_feed_each_other:
        "int a = n, b = 1, c = @; for (int i = 0; i < n; i++) { a = a * 3 + b; b = b * 5 + c; c = c * c; } out[0] = a;",
        "2", "t" => Confirmed,
    a_bit_is_shifted_out: "for (unsigned m = 1u << t % 32; m; m <<= 1) {} out[@]++;", "t", "0" => Confirmed,
    a_narrow_counter_stays_below_its_bound:
        "for (short i = t; i < 300; i += @) out[i]++;", "blockDim.x", "blockDim.x / 2" => True,
    buffers_alternate_by_a_flag:
        "int from = 0; for (int i = 0; i < n; i++) { s[64 * (1 - from) + t] = s[64 * from + (t ^ 1)]; from = @; sync; }",
        "1 - from", "from + 0 * s[64 + (t ^ 1)]" => True,
    the_last_iteration_meets_what_follows:
        "for (int i = 0; i < n; i++) { sync; s[t] = i; } @ out[t] = s[t ^ 1];", "__syncthreads();", "" => True,
    an_exit_follows_the_barrier:
        "for (;;) { @ if (in[0] > n) break; n--; s[t] = n; } out[t] = s[t ^ 1];", "__syncthreads();", "" => Confirmed,
    a_loop_outlasts_its_counter:
        "size_t sum = 0; for (size_t i = t; i < 1ull << @; i += 64) sum += i; if (n) out[t] = sum;", "30", "40" => Unknown,
    a_bound_is_in_the_upper_half:
        "int part = 0; for (size_t low = 0; low < @ull << 60; low += 1ull << 60) out[8 * t + part++] = t;", "7", "15" => Confirmed,
    a_negative_value_is_never_shifted_out:
        "int c = 0; for (int x = n; x > @ && c < 100; x >>= 1) if (c++ == 50) out[0] = t;", "0", "0u" => Confirmed,
    some_iterations_have_no_barrier:
        "for (int i = 0; i < 8; i++) { s[(t + i) % 64]++; if (i % @ == 0) sync; }", "1", "2" => True,
}

#[test]
fn an_iteration_after_the_end_of_a_loop_is_never_certain() {
    use verifier::{Level, Options, Verdict};
    let verdict = |stride: u32| {
        let body = format!("for (unsigned i = blockIdx.x * 2654435761u + t; i < 13; i += {stride}) out[i] += t;");
        let options = Options { grid_dim: None, level: Level::Block, replay: false, ..crate::options(3, 1) };
        crate::check(&crate::source(&body, ""), &options).verdict()
    };
    assert_eq!(verdict(3), Verdict::Potential);
    assert_eq!(verdict(2), Verdict::True);
}
