//! Past each limit in docs/limits.md comes a refusal that names it.

use crate::sandbox::{Run, SAFE, Sandbox};
use std::process::Command;
use verifier::{GapKind, Verdict};

/// Under caps on processor time and memory, which a run that found no end would hit, whatever the machine's load.
fn capped(sandbox: &Sandbox, arguments: &str) -> Run {
    let script = format!("ulimit -t 60; exec \"$0\" {arguments} --memory-limit 1500 --timeout 600 --format json");
    Run::of(Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_faial-rs")]).current_dir(sandbox.path("")))
}

fn kernel(body: &str) -> String {
    format!("__global__ void k(int *a) {{ {body} }}\n")
}

#[track_caller]
fn assert_gap(command: &str, source: &str, kind: GapKind, cause: &str) {
    let report = capped(&Sandbox::with(&[("k.cu", source)]), &format!("{command} k.cu")).report();
    let kernel = report.kernels().next().unwrap_or_else(|| panic!("{report:?}"));
    assert_eq!(kernel.verdict(), Verdict::Unknown);
    assert!(kernel.gaps.iter().any(|gap| gap.kind == kind && gap.cause.contains(cause)), "{:?}", kernel.gaps);
}

#[track_caller]
fn assert_error(sandbox: &Sandbox, cause: &str) {
    let run = capped(sandbox, "check k.cu");
    assert!(run.status == 2 && run.stderr.contains(cause), "{run:?}");
}

#[test]
fn a_huge_file() {
    let sandbox = Sandbox::with(&[]);
    std::fs::File::create(sandbox.path("k.cu")).unwrap().set_len(65 << 20).unwrap();
    assert_error(&sandbox, "larger than the limit of 64 MB");
}

#[test]
fn an_included_pipe_or_device() {
    let sandbox = Sandbox::with(&[("through.h", "#include \"pipe.h\"")]);
    assert!(Command::new("mkfifo").arg(sandbox.path("pipe.h")).status().unwrap().success());
    for (header, path) in [("\"through.h\"", "pipe.h"), ("\"/dev/zero\"", "/dev/zero"), ("</dev/zero>", "/dev/zero")] {
        sandbox.write("k.cu", format!("#include {header}\n{SAFE}"));
        assert_error(&sandbox, &format!("k.cu includes {path}, which is a pipe or a device"));
    }
    sandbox.write("k.cu", format!("#include \"/dev/null\"\n{SAFE}"));
    assert_eq!(capped(&sandbox, "check k.cu").status, 0);
}

#[test]
fn an_include_cycle() {
    assert_gap("check", &format!("#include \"k.cu\"\n#include \"k.cu\"\n{SAFE}"), GapKind::ParseError, "");
}

#[test]
fn a_template_that_doubles() {
    let source = "template <int N, class T> struct X { enum { n = X<N - 1, T *>::n | X<N - 1, const T *>::n }; };
        template <class T> struct X<0, T> { enum { n = 1 }; };";
    let sandbox = Sandbox::with(&[("k.cu", &(source.to_owned() + &kernel("a[0] = X<40, int>::n;")))]);
    let run = sandbox.run("check k.cu --memory-limit 250");
    assert!(run.status == 2 && run.stderr.contains("a template expands without bound"), "{run:?}");
}

#[test]
fn deep_nesting() {
    let template = "template <int N> struct X { enum { n = X<N + 1>::n }; };".to_owned();
    assert_gap("check", &(template + &kernel("a[0] = X<0>::n;")), GapKind::TooLarge, "depth of 1024");
    assert_gap("check", &kernel(&("{".repeat(300) + &"}".repeat(300))), GapKind::TooLarge, "maximum of 256");
    assert_gap("check", &kernel(&("if (a[0]) ".repeat(700) + ";")), GapKind::TooLarge, "over 600 levels");
}

#[test]
fn calls_that_double() {
    let level = |level| format!("__device__ void f{level}(int *a) {{ f{0}(a); f{0}(a); }}\n", level - 1);
    let functions: String = (1..40).map(level).collect();
    let source = format!("__device__ void f0(int *a) {{ a[threadIdx.x]++; }}\n{functions}{}", kernel("f39(a);"));
    assert_gap("check", &source, GapKind::TooLarge, "more than 2000000 statements");
}

#[test]
fn recursion() {
    let function = "__device__ int f(int n) { return f(n + 1) + f(n + 2); }".to_owned();
    assert_gap("check", &(function + &kernel("a[f(threadIdx.x)] = 1;")), GapKind::Recursion, "`f`");
}

#[test]
fn a_simulation_with_no_end() {
    let once = "simulate --once --block-dim 1 --grid-dim 1";
    assert_gap(once, &kernel("for (long i = 0;; i += 1024) a[i] = 1;"), GapKind::Limit, "in memory");
    assert_gap(&format!("{once} --max-steps 100000"), &kernel("for (;;) a[0]++;"), GapKind::Limit, "steps");
    assert_gap(once, &kernel("int big[1 << 20]; big[a[0]] = 1; a[1] = big[a[2]];"), GapKind::Limit, "local memory");
    assert_gap(once, &kernel("memset(a, 0, 1l << 32);"), GapKind::Limit, "too large to simulate");
}
