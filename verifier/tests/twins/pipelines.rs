//! Asynchronous copies that are in flight across iterations. Each thread reads the cell that another has copied.

use crate::{assert_twins, options, source};
use verifier::Verdict;

#[track_caller]
fn assert_pipeline(body: &str, safe: &str, faulty: &str, expected: Verdict) {
    let prelude = "#include <cuda_pipeline.h>
        #define COPY(to, from) __pipeline_memcpy_async(&s[to], &in[from], 4)
        #define COMMIT __pipeline_commit()
        #define WAIT __pipeline_wait_prior
        ";
    assert_twins(&(prelude.to_owned() + &source(body, "")), &options(64, 1), safe, faulty, expected);
}

#[test]
fn two_buffers_take_turns() {
    let body = "COPY(t, t); COMMIT;
        for (int i = 0; i < n; i++) {
            COPY((i + 1) % 2 * 64 + t, i + t); COMMIT; WAIT(@); sync; out[t] += s[i % 2 * 64 + 63 - t]; sync;
        }";
    assert_pipeline(body, "1", "2", Verdict::True);
}

#[test]
fn a_copy_of_an_earlier_iteration_is_still_in_flight() {
    let body = "for (int i = 0; i < n; i++) {
            COPY(i % 3 * 64 + t, i + t); COMMIT; WAIT(@); sync; out[t] += s[(i + 1) % 3 * 64 + 63 - t]; sync;
        }";
    assert_pipeline(body, "2", "3", Verdict::True);
}

#[test]
fn the_last_copy_outlives_its_loop() {
    let body =
        "for (int i = 0; i < n; i++) { WAIT(0); sync; COPY(t, i + t); COMMIT; } WAIT(@); sync; out[t] = s[63 - t];";
    assert_pipeline(body, "0", "1", Verdict::True);
}

#[test]
fn an_inner_loop_issues_the_copies() {
    let body = "for (int i = 0; i < n; i++) {
            for (int j = t; j < 200; j += 64) COPY((i + 1) % 2 * 200 + j, i + j);
            COMMIT; WAIT(@); sync; out[t] += s[i % 2 * 200 + 199 - t]; sync;
        }";
    assert_pipeline(body, "1", "2", Verdict::Confirmed);
}

#[test]
fn lock_step_does_not_complete_a_copy() {
    let body = "__pipeline_memcpy_async(&s[t], &in[t], 4); __pipeline_commit(); @ out[t] = s[t ^ 1];";
    let source = "#include <cuda_pipeline.h>\n".to_owned() + &source(body, "");
    let options = verifier::Options { warp_sync: Some(32), ..options(64, 1) };
    assert_twins(&source, &options, "__pipeline_wait_prior(0); __syncwarp();", "", Verdict::Confirmed);
}

#[test]
fn the_zeros_of_a_copy_are_in_flight() {
    let body = r#"unsigned to = __cvta_generic_to_shared(s + t);
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4, 0;" :: "r"(to), "l"(in));
        COMMIT; WAIT(@); sync; out[t] = s[63 - t];"#;
    assert_pipeline(body, "0", "1", Verdict::True);
}

#[test]
fn a_copy_may_land_between_two_reads_of_its_thread() {
    let body = "s[t] = 0; @ int before = s[t]; WAIT(0); if (s[t] != before) out[0] = t;";
    assert_pipeline(body, "", "COPY(t, t); COMMIT;", Verdict::Potential);
}
