//! Each kernel twice: as it is proved, and with one change that makes it faulty.

mod host;
mod launches;
mod loops;
mod memory;
mod pipelines;
mod prelude;
mod warps;

use verifier::{Check, KernelReport, Options, Verdict};

/// Without the bounds check, since the kernels index `s` by values of any size.
pub fn options(block: u32, grid: u32) -> Options {
    let checks = vec![Check::Race, Check::Divergence];
    Options { block_dim: Some([block, 1, 1]), grid_dim: Some([grid, 1, 1]), checks, jobs: 1, ..Options::default() }
}

/// In `body`, `t` is the thread's index, `s` a shared array and `sync` a block barrier.
pub fn source(body: &str, host: &str) -> String {
    let params = "int *out, const int *in, int n, unsigned u";
    let body = body.replace("sync;", "__syncthreads();");
    format!("__global__ void k({params}) {{ __shared__ int s[1024]; int t = threadIdx.x;\n{body}\n}}\n{host}")
}

pub fn check(source: &str, options: &Options) -> KernelReport {
    verifier::check_source("k.cu", source, options).unwrap().files.remove(0).kernels.remove(0)
}

/// `source` has an `@` for the change.
#[track_caller]
pub fn assert_twins(source: &str, options: &Options, safe: &str, faulty: &str, expected: Verdict) {
    let report = check(&source.replace('@', safe), options);
    assert_eq!(report.verdict(), Verdict::Proved, "{:#?} {:#?}", report.gaps, report.alarms);
    let report = check(&source.replace('@', faulty), options);
    assert_eq!(report.verdict(), expected, "{:#?} {:#?}", report.gaps, report.alarms);
    assert!(
        report.alarms.iter().all(|alarm| alarm.certainty != Verdict::True || alarm.replayed),
        "{:#?}",
        report.alarms
    );
}

/// In one block of 64 threads.
#[macro_export]
macro_rules! twins {
    ($($name:ident: $body:literal, $safe:literal, $faulty:literal => $expected:ident,)+) => {$(
        #[test]
        fn $name() {
            let source = $crate::source($body, "");
            $crate::assert_twins(&source, &$crate::options(64, 1), $safe, $faulty, verifier::Verdict::$expected);
        }
    )+};
}
