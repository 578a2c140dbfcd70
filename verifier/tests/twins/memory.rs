use crate::{assert_twins, check, options, source};
use verifier::{Level, Options, Verdict};

crate::twins! {
    a_shared_offset_is_one_value_in_its_epoch:
        "if (!t) s[0] = in[0]; sync; out[s[0] + t] = 1; out[s[0] + @ + t] = 2;", "64", "63" => Confirmed,
    a_thread_reads_back_what_it_stored: "s[t] = t / @; out[s[t]] = t;", "1", "2" => Confirmed,
    a_table_that_the_block_fills_is_read_back: "s[t] = 3 * t / @; sync; out[s[63 - t]] = t;", "1", "4" => Confirmed,
    a_broadcast_value_is_known: "if (!t) s[0] = @; sync; out[t * s[0]] = t;", "2", "0" => Confirmed,
    a_cell_that_nobody_wrote_holds_anything: "if (t < @) s[t] = t; sync; out[s[t]] = t;", "64", "63" => Potential,
    any_earlier_store_may_be_read: "s[t] = t; sync; if (!t) s[@] = 0; sync; out[s[t]] = t;", "0", "1" => Confirmed,
    a_later_iteration_reads_a_later_store:
        "s[t] = t; for (int i = 0; i < n; i++) { out[s[t]] = t; s[t] = @; }", "t", "0" => Confirmed,
    a_narrow_store_changes_a_cell: "s[t] = t; ((char *)s)[4 * t + @] = 0; out[s[t]] = t;", "256", "0" => Confirmed,
    a_local_array_is_followed:
        "int at[3]; for (int i = 0; i < 3; i++) at[i] = @ * t + i; for (int i = 0; i < 3; i++) out[at[i]]++;", "3", "2" => True,
    a_local_table_is_indexed_by_a_parameter: "int step[2] = {1, @}; out[t * step[u % 2]]++;", "2", "0" => True,
    a_constant_table_is_looked_up: "static const int step[2] = {1, @}; out[t * step[u % 2]]++;", "2", "0" => True,
    a_pointer_is_chosen_from_a_local_array: "int *to[2] = {out, s}; to[t % 2][t / @]++;", "2", "4" => True,
    a_pointer_survives_an_integer: "*(int *)((unsigned long)out + 4 * (t / @)) += 1;", "1", "2" => True,
    a_pointer_parameter_may_be_null: "out[in ? t : @]++;", "t", "0" => True,
    equal_sums_are_benign: "int sum = 0; for (int i = @; i < n; i++) sum += in[i]; out[0] = sum;", "0", "t" => Confirmed,
    a_fill_and_a_store_of_zero_agree: "memset(out, 0, 16); out[1] = @;", "0", "1" => Confirmed,
    overlapping_copies_store_the_same_bytes: "memcpy(out + t, in + @, u);", "t", "2 * t" => Confirmed,
    a_counter_hands_out_distinct_slots: "__shared__ int c; if (!t) c = 0; sync; out[atomicAdd(&c, @)] = t;", "1", "t % 2" => Confirmed,
    a_counter_that_falls_hands_out_a_slot_twice: "s[atomicAdd(out + 1, 1)] = t; @", "", "atomicSub(out + 1, 1);" => Confirmed,
    floats_that_differ_are_certain: "*(float *)out = @ * 0.5f;", "n", "t" => True,
    an_assertion_guards_later_accesses: "assert(@); out[t / n]++;", "n == 1", "n > 0" => True,
    an_unreachable_gap_costs_nothing: "if (t + n > n + @) asm volatile(\"unheard.of;\");", "64", "62" => Unknown,
}

#[test]
fn a_read_that_races_between_blocks_is_not_trusted_inside_one() {
    let options = Options { level: Level::Block, ..options(64, 2) };
    let body = "if (blockIdx.x == @) { if (!t) out[0] = 1; return; } s[t] = t; if (out[0]) sync; out[1 + t] = s[t];";
    assert_eq!(check(&source(&body.replace('@', "2"), ""), &options).verdict(), Verdict::Proved);
    assert!(check(&source(&body.replace('@', "1"), ""), &options).verdict() <= Verdict::Potential);
}

#[test]
fn a_grid_is_covered_by_a_symbolic_stride() {
    let body = "for (size_t i = blockIdx.x * blockDim.x + t; i < u; i += @) out[i]++;";
    assert_twins(&source(body, ""), &Options::default(), "blockDim.x * gridDim.x", "gridDim.x", Verdict::True);
}

#[test]
fn only_the_copied_axes_that_matter_are_open() {
    assert_twins(&source("uint3 at = threadIdx; out[at.@]++;", ""), &Options::default(), "x", "y", Verdict::True);
}

#[test]
fn many_accesses_are_parted_by_their_strides() {
    let steps = |step: &dyn Fn(usize) -> String| crate::source(&(0..20).map(step).collect::<String>(), "");
    for (source, safe, faulty) in [
        (steps(&|i| format!("out[t * @ + {i}]++;")), "20", "19"),
        (steps(&|i| format!("out[t + {i} * @]++;")), "64", "63"),
        (steps(&|i| format!("out[t * 24 + {i}]++; ((char *)out)[t * 96 + @] = 1;")), "95", "96"),
        (steps(&|i| format!("out[t * 24 + {i}]++; ((long *)out)[t * 12 + @] = 1;")), "11", "21"),
    ] {
        crate::assert_twins(&source, &crate::options(64, 1), safe, faulty, verifier::Verdict::True);
    }
}

#[test]
fn only_the_first_thread_has_the_result_of_a_raking_reduction() {
    let body =
        "using Reduce = cub::BlockReduce<int, 64, cub::BLOCK_REDUCE_RAKING>; __shared__ Reduce::TempStorage storage;
        int sum = Reduce(storage).Sum(1); if (t < @) out[0] = sum;";
    let source = "#include <cub/block/block_reduce.cuh>\n".to_owned() + &source(body, "");
    assert_twins(&source, &options(64, 1), "1", "32", Verdict::Potential);
}
