//! The verifier, the simulator and a native compiler agree on generated kernels.

use proofs_tests::kernels::{self, Case};
use std::ops::Range;
use verifier::{Check, Verdict};

fn agree_on(seeds: Range<u64>) {
    let count = seeds.end - seeds.start;
    let tally = kernels::check(seeds, |disagreement| panic!("{}", disagreement.shrunk())).unwrap();
    // Agreement means little if the kernels are all of one kind, or the verifier gives up on them.
    assert!(tally.kernels >= count * 9 / 10, "{tally}");
    assert!((count * 3 / 10..count * 7 / 10).contains(&tally.defective), "{tally}");
    assert!(tally.native >= count * 3 / 10, "{tally}");
    assert!(tally.count(Check::Race, Verdict::Proved) >= count / 4, "{tally}");
    assert!(tally.count(Check::Race, Verdict::True) >= count / 5, "{tally}");
}

#[test]
fn the_first_kernels_show_no_disagreement() {
    agree_on(0..150);
}

#[test]
fn the_next_kernels_show_no_disagreement() {
    agree_on(150..300);
}

#[test]
fn a_seed_decides_its_kernel() {
    assert_eq!(Case::new(7).to_string(), Case::new(7).to_string());
    assert_ne!(Case::new(7).to_string().replace("k7", "k8"), Case::new(8).to_string());
}

/// The line of each true alarm, and whether it was replayed.
fn true_alarms(source: &str, threads: u32) -> Vec<(u32, bool)> {
    let options = verifier::Options { block_dim: Some([threads, 1, 1]), ..verifier::Options::default() };
    let report = verifier::check_source("k.cu", source, &options).unwrap();
    let alarms = report.kernels().flat_map(|kernel| &kernel.alarms).filter(|alarm| alarm.certainty == Verdict::True);
    alarms.map(|alarm| (alarm.locations[0].line, alarm.replayed)).collect()
}

#[test]
fn nothing_behind_a_deadlock_is_certain() {
    let source = "__global__ void k() {
        if (threadIdx.x > 1) {
            __syncwarp();
            __syncthreads();
        }
        __syncthreads();
    }";
    assert_eq!(true_alarms(source, 3), [(3, true)]);
}

#[test]
fn a_barrier_that_diverges_from_an_earlier_one_is_replayed() {
    let source = "__global__ void k() {
        if (threadIdx.x == 0) __syncthreads();
        if (threadIdx.x == 2) __syncthreads();
        if (threadIdx.x == 3) __syncthreads();
        __syncthreads();
    }";
    assert_eq!(true_alarms(source, 4), [(2, true), (3, true), (4, true)]);
}

#[test]
fn indices_that_differ_only_in_where_they_wrap_are_compared() {
    let source = "__global__ void k(int *out) {
        unsigned a = threadIdx.x - 1, b = threadIdx.x - 2;
        if (a - (long long)b == 1) out[0] = threadIdx.x;
    }";
    assert_eq!(true_alarms(source, 4), [(3, true)]);
}
