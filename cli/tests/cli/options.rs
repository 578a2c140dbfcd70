//! Each option changes what it should.

use crate::sandbox::{RACY, SAFE, Sandbox, repository, verdicts};
use verifier::Verdict::{self, Proved, True};

/// Races inside a block if it has more than `n` threads, and between any two blocks.
const WRAP: &str = "__global__ void wrap(int *a, unsigned n) { __requires(n > 0); a[threadIdx.x % n] += blockIdx.x; }";

#[track_caller]
fn assert_verdicts(sandbox: &Sandbox, calls: &[(&str, Verdict)]) {
    for (arguments, expected) in calls {
        assert_eq!(verdicts(&sandbox.check(arguments)), [*expected], "{arguments}");
    }
}

#[test]
fn launch_parameters_and_level() {
    assert_verdicts(
        &Sandbox::with(&[("k.cu", WRAP)]),
        &[
            ("k.cu --block-dim 8 --grid-dim 1 -p n=8", Proved),
            ("k.cu --blockDim=[8,2] --gridDim=1 --param n=8", True),
            ("k.cu -b 9 -g 1 -p n=8", True),
            ("k.cu -g 1 --assume 'n >= blockDim.x'", Proved),
            ("k.cu -g 1 --assume 'n >= blockDim.x' --all-dims", True),
            ("k.cu -b 8 -p n=8", True),
            ("k.cu -b 8 -p n=8 --level block", Proved),
            ("k.cu -b 8 -p n=8 --only-intra-group", Proved),
            ("k.cu -b 9 -g 1 -p n=8 --grid-level", Proved),
            ("k.cu -b 9 -g 1 -p n=8 --all-levels", True),
            ("k.cu --only-divergence", Proved),
        ],
    );
}

#[test]
fn compilation() {
    let source = "#include <step.h>\n__global__ void k(int *a) { a[threadIdx.x / STEP]++; }";
    let header = "#ifndef STEP\n#define STEP (__CUDA_ARCH__ < 900 && __cplusplus < 202002L ? 2 : 1)\n#endif";
    assert_verdicts(
        &Sandbox::with(&[("k.cu", source), ("lib/step.h", header), ("one.h", "#define STEP 1")]),
        &[
            ("k.cu", True),
            ("k.cu -Ilib", True),
            ("k.cu -I lib -DSTEP=1", Proved),
            ("k.cu --include-dir lib --macro STEP=1", Proved),
            ("k.cu -I lib -include one.h", Proved),
            ("k.cu -I lib -arch=sm_90", Proved),
            ("k.cu -I lib -std=c++20", Proved),
        ],
    );
}

#[test]
fn instances() {
    let template = "namespace ns { template <int N> __global__ void k(int *a) { a[threadIdx.x / N]++; } }";
    let sandbox = Sandbox::with(&[("k.cu", template), ("other.cu", SAFE)]);
    assert_verdicts(
        &sandbox,
        &[
            ("k.cu other.cu --instantiate 'ns::k<1>' --kernel ns::k", Proved),
            ("k.cu --instantiate 'ns::k<1>' --instantiate 'ns::k<2>' --kernel 'k<2>'", True),
        ],
    );
}

#[test]
fn flags_in_a_comment() {
    let tail = "__global__ void k(int *a) { a[threadIdx.x] = a[threadIdx.x + 1]; }";
    let sandbox = Sandbox::with(&[
        ("k.cu", &format!("//pass\n//--blockDim=1 --gridDim=2 --only-intra-group --no-inline\n{WRAP}")),
        ("warp.cu", &format!("//--blockDim=32 --warp-sync=32\n{tail}")),
    ]);
    let calls =
        [("k.cu -b 2", True), ("k.cu --level all", True), ("warp.cu", True), ("warp.cu --warp-sync 32", Proved)];
    assert_verdicts(&sandbox, &calls);
    let report = sandbox.check("k.cu");
    let kernel = &report.files[0].kernels[0];
    assert_eq!(kernel.verdict(), Proved);
    assert!(kernel.assumptions.iter().any(|sentence| sentence.ends_with("--gridDim=2 --only-intra-group")));
}

#[test]
fn a_shape_beyond_the_limits_warns_once() {
    let sandbox = Sandbox::with(&[("a.cu", SAFE), ("b.cu", SAFE), ("c.cu", &format!("// --blockDim=2048\n{SAFE}"))]);
    for arguments in ["check a.cu b.cu -b 2048", "check a.cu c.cu"] {
        let run = sandbox.run(arguments);
        assert_eq!((run.status, run.stderr.lines().count()), (0, 1), "{run:?}");
        assert!(run.stderr.starts_with("warning: ") && run.stderr.contains("blockDim = (2048, 1, 1)"), "{run:?}");
    }
}

#[test]
fn exit_statuses() {
    let opaque = "__device__ void f(int *); __global__ void k(int *a) { f(a); }";
    let sandbox = Sandbox::with(&[("safe.cu", SAFE), ("racy.cu", RACY), ("opaque.cu", opaque), ("host.cu", "")]);
    let calls = [
        ("safe.cu host.cu", 0),
        ("safe.cu racy.cu opaque.cu", 1),
        ("racy.cu --fail-on true", 1),
        ("racy.cu absent.cu", 2),
        ("safe.cu opaque.cu", 3),
        ("opaque.cu --fail-on potential", 0),
    ];
    for (arguments, status) in calls {
        assert_eq!(sandbox.run(&format!("check {arguments}")).status, status, "{arguments}");
    }
}

#[test]
fn a_protocol_written_by_hand() {
    let safe = std::fs::read_to_string(repository().join("examples/rotate.map")).unwrap();
    let (before, after) = safe.rsplit_once("sync;").unwrap();
    let sandbox = Sandbox::with(&[("safe.map", &safe), ("racy.map", &format!("{before}{after}"))]);
    let report = sandbox.check("safe.map racy.map");
    assert_eq!(verdicts(&report), [Proved, True]);
    let mut places: Vec<String> =
        report.files[1].kernels[0].alarms[0].locations.iter().map(ToString::to_string).collect();
    places.sort();
    assert_eq!(places, ["racy.map:10:5", "racy.map:12:5"]);
    assert_verdicts(&sandbox, &[("racy.map -p rounds=1", Proved), ("racy.map --assume 'rounds > 1'", True)]);
}

#[test]
fn each_stage_is_shown() {
    let sandbox = Sandbox::with(&[("k.cu", RACY)]);
    for (stage, part) in
        [("ir", "pairs"), ("protocol", "wr out[threadIdx.x / 2]"), ("phases", "out"), ("smt", "(check-sat)")]
    {
        let run = sandbox.run(&format!("show k.cu --stage {stage}"));
        assert!(run.status == 0 && run.stdout.contains(part), "{run:?}");
    }
}

#[test]
fn the_doctor_finds_what_the_tests_use() {
    let run = Sandbox::with(&[]).run("doctor");
    assert_eq!((run.status, run.stdout.matches('✓').count()), (0, 3), "{run:?}");
}
