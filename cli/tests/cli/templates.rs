//! Guessed template arguments, overloaded templates, and instances in bulk.

use crate::sandbox::{Sandbox, verdicts};
use verifier::Verdict::*;
use verifier::{KernelReport, Report};

fn titles(report: &Report) -> Vec<&str> {
    report.kernels().map(KernelReport::title).collect()
}

fn check(source: &str, arguments: &str) -> Report {
    Sandbox::with(&[("k.cu", source)]).check(&format!("k.cu {arguments}"))
}

#[test]
fn a_proof_for_a_guess_passes_only_if_accepted() {
    let sandbox = Sandbox::with(&[
        ("safe.cu", "template <class T> __global__ void k(T *a) { a[threadIdx.x] = threadIdx.x; }"),
        ("racy.cu", "template <class T> __global__ void k(T *a) { a[threadIdx.x / 2] = threadIdx.x; }"),
    ]);
    let run = sandbox.run("check safe.cu");
    assert!(run.status == 3 && run.stdout.contains("guesses") && run.stdout.contains("--instantiate"), "{run:?}");
    assert_eq!(sandbox.run("check safe.cu --accept-inferred").status, 0);
    assert_eq!(sandbox.run("check racy.cu --accept-inferred").status, 1);
    assert_eq!(verdicts(&sandbox.check("racy.cu")), [Potential]);
    assert_eq!(verdicts(&sandbox.check("racy.cu --instantiate k<int>")), [True]);
}

#[test]
fn guesses_follow_kinds_names_and_defaults() {
    let source = "namespace ns { enum class Op { Add, Max }; }
        __device__ float twice(float x) { return 2 * x; }
        template <class T, class Index, int BlockSize, int ItemsPerThread> __global__ void a(T *) {}
        template <class T = char, class U = T, int N> __global__ void b(U *) {}
        template <ns::Op op, int N = 7> __global__ void c() {}
        template <float (*f)(float), class... Rest> __global__ void d(float *x) { f(*x); }";
    let report = check(source, "");
    let expected = ["a<float, int, 256, 4>", "b<char, char, 4>", "c<ns::Op::Add, 7>", "c<ns::Op::Max, 7>"];
    assert_eq!(titles(&report)[..4], expected);
    assert!(titles(&report)[4].contains("twice"));
    assert!(report.kernels().all(|kernel| kernel.guessed && kernel.verdict() == Proved));
    assert_eq!(titles(&check(source, "--kernel a --block-dim 64")), ["a<float, int, 64, 4>"]);
}

#[test]
fn both_booleans_are_tried() {
    let report = check("template <bool B> __global__ void k(int *a) { a[B ? 0 : threadIdx.x] = threadIdx.x; }", "");
    assert_eq!((titles(&report), verdicts(&report)), (vec!["k<false>", "k<true>"], vec![Proved, Potential]));
}

#[test]
fn a_guess_that_does_not_compile_harms_nothing() {
    let source = "template <class T> __device__ T low(T x) { return x & 1; }
        template <class T> __global__ void a(T *p) { p[threadIdx.x] = low(p[threadIdx.x]); }
        template <class T> __global__ void b(T *p) { p[threadIdx.x] = low(p[threadIdx.x]); }
        template <class T> __global__ void c(T *p) { p->missing = 0; }
        template <int N> __global__ void d() { static_assert(N >= 32, \"\"); }
        __global__ void real(long *p) { p[threadIdx.x] = low(3L); }";
    let report = check(source, "");
    assert_eq!(titles(&report), ["a<int>", "b<int>", "c", "d<32>", "real"]);
    assert_eq!(verdicts(&report), [Proved, Proved, Unknown, Proved, Proved]);
    assert_eq!(report.kernels().map(|kernel| kernel.guessed).collect::<Vec<_>>(), [true, true, false, true, false]);
}

#[test]
fn a_guess_does_not_hide_a_launch_that_did_not_compile() {
    let source = "template <class T> __global__ void k(T *a) { a[threadIdx.x] = 1; }
        void host(Missing *a) { k<Missing><<<1, 1>>>(a); }";
    assert_eq!(verdicts(&check(source, "")), [Unknown]);
}

#[test]
fn a_specialisation_is_no_guess_for_its_template() {
    let source = "template <class T> __global__ void k(T *a) { *a = threadIdx.x; }
        template <> __global__ void k(float *a) {}";
    let report = check(source, "");
    assert_eq!((titles(&report), verdicts(&report)), (vec!["k<int>", "k<float>"], vec![Potential, Proved]));
}

#[test]
fn each_overload_that_takes_the_arguments_is_instantiated() {
    let source = "template <class T> __global__ void k(T *__restrict__ a) { a[threadIdx.x] = 1; }
        template <class T> __global__ void k(T *a, int n) { a[n] = threadIdx.x; }
        template <class T> void k(T *a, float) {}
        template <int N> __global__ void other(int *a) {}
        template <class T> __global__ void other(T *a) { *a = threadIdx.x; }";
    assert_eq!(verdicts(&check(source, "--kernel k --instantiate k<int>")), [Proved, True]);
    assert_eq!(verdicts(&check(source, "--kernel other<4> --instantiate other<4>")), [Proved]);
    Sandbox::with(&[("k.cu", source)]).run("check k.cu --instantiate k<4>").assert_refused("cannot instantiate");
}

#[test]
fn like_instances_are_printed_once_and_listed_each() {
    let launches: String = (0..12).map(|n| format!("k<{n}, {}><<<1, 32>>>(a);\n", 1 + n % 2)).collect();
    let source = format!(
        "template <int N, int Step> __global__ void k(int *a) {{ a[threadIdx.x / Step] = threadIdx.x; }}
         void host(int *a) {{\n{launches}}}"
    );
    let sandbox = Sandbox::with(&[("k.cu", &source)]);
    let report = sandbox.check("k.cu --jobs 1");
    assert_eq!(report, sandbox.check("k.cu --jobs 4"));
    assert_eq!(verdicts(&report), [Proved, True].repeat(6));
    for (line, kernel) in (3..).zip(report.kernels()) {
        assert!(kernel.assumptions[0].ends_with(&format!("k.cu:{line}")), "{kernel:?}");
        assert!(kernel.alarms.iter().all(|alarm| alarm.repeat.as_ref().unwrap().contains(kernel.title())));
    }
    let text = sandbox.run("check k.cu").stdout;
    assert_eq!((text.matches("k, 6 instances").count(), text.matches("[race]").count()), (2, 1), "{text}");
    assert!(text.contains("k<1, 2>, k<3, 2>, k<5, 2> and 3 more"), "{text}");
}

#[test]
fn a_confirmed_alarm_is_not_lent_to_an_equal_protocol() {
    let source =
        "template <int Scale> __global__ void k(int *a) { a[(int)(threadIdx.x * (Scale / 2.f))] = threadIdx.x; }
        template __global__ void k<1>(int *);
        template __global__ void k<2>(int *);";
    let verdicts = verdicts(&check(source, "--block-dim 8"));
    assert!(verdicts[0] <= Confirmed && verdicts[1] > Confirmed, "{verdicts:?}");
}
