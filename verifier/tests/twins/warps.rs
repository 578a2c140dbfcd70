use crate::{check, options, source};
use verifier::{Code, Options, Verdict};

crate::twins! {
    a_vote_is_uniform_in_its_warp: "out[t / @] = __ballot_sync(~0u, in[t] > 0);", "32", "64" => Confirmed,
    a_broadcast_is_uniform_in_its_warp: "out[t / 32] = __shfl_sync(~0u, in[t], @);", "3", "t % 2" => Confirmed,
    half_a_butterfly_is_uniform_in_half_a_warp:
        "float v = in[t]; for (int d = 8; d; d /= 2) v += __shfl_xor_sync(~0u, v, d); out[t / @] = v;", "16", "32" => Confirmed,
    a_mask_names_only_lanes_that_come: "if (t % 32 < 16) __syncwarp(@); out[t] = 1;", "0xffff", "~0u" => True,
}

const ARMS: &str = "if (t < @) { s[t] = 1; sync; } else { s[t] = 2; sync; } out[t] = s[63 - t];";

fn codes(body: &str, options: &Options) -> Vec<Code> {
    let mut codes: Vec<Code> = check(&source(body, ""), options).alarms.iter().map(|alarm| alarm.code).collect();
    codes.retain(|&code| code != Code::Race);
    codes.dedup();
    codes
}

#[test]
fn arms_of_whole_warps_have_their_own_code() {
    assert_eq!(codes(&ARMS.replace('@', "32"), &options(64, 1)), [Code::SplitBarrier]);
    assert_eq!(codes(&ARMS.replace('@', "16"), &options(64, 1)), [Code::BarrierDivergence]);
}

#[test]
fn accepted_arms_pair_by_count() {
    let options = Options { accept_split_barriers: true, ..options(64, 1) };
    let verdict = |body: &str| check(&source(body, ""), &options).verdict();
    assert_eq!(verdict(&ARMS.replace('@', "32")), Verdict::Proved);
    assert_eq!(codes(&ARMS.replace('@', "16"), &options), [Code::BarrierDivergence]);
    assert_eq!(verdict(&ARMS.replace('@', "32").replace("s[t] = 2; sync;", "sync; s[t] = 2;")), Verdict::True);
}

#[test]
fn races_are_not_proved_beside_a_divergent_barrier() {
    let report = check(&source("s[t] = 1; if (t < 8) sync; out[t] = s[t];", ""), &options(64, 1));
    assert_eq!(report.verdicts[&verifier::Check::Race], Verdict::Unknown);
}

#[test]
fn one_store_with_two_targets_races_in_lock_step() {
    let source = "__global__ void k(int *a, int **table) { int *p = threadIdx.x & 1 ? a : table[0]; if (threadIdx.x < 2) *p = threadIdx.x; }";
    assert!(check(source, &Options { warp_sync: Some(32), ..options(32, 1) }).verdict() <= Verdict::Potential);
}

#[test]
fn a_matrix_is_stored_by_a_whole_warp() {
    let body = "using namespace nvcuda::wmma; fragment<accumulator, 16, 16, 16, int> sums; fill_fragment(sums, 0);
        if (t < @) store_matrix_sync(s, sums, 16, mem_row_major); out[t] = 1;";
    let source = "#include <mma.h>\n".to_owned() + &crate::source(body, "");
    crate::assert_twins(&source, &crate::options(64, 1), "32", "16", verifier::Verdict::True);
}

#[test]
fn a_path_that_a_constant_ends_joins_no_other() {
    let source = crate::source("if (t < 8) { sync; if (blockDim.x > @) return; } out[t] = 1;", "");
    crate::assert_twins(&source, &crate::options(64, 1), "32", "64", verifier::Verdict::True);
}
