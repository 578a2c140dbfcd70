//! Each wrong call and each unusable file gets one message that names the cause, and exit status 2.

use crate::sandbox::{RACY, Run, SAFE, Sandbox, verdicts};
use verifier::Verdict;

#[test]
fn files_that_are_not_cuda() {
    let sandbox = Sandbox::with(&[("host.cu", "int main() {}"), ("empty.cu", ""), ("docs/notes.txt", SAFE)]);
    sandbox.write("blob.cu", b"\x7fELF\x02\x01\x00\x00\xff\xfe");
    sandbox.run("check absent.cu").assert_refused("cannot read absent.cu: No such file");
    sandbox.run("check blob.cu").assert_refused("blob.cu holds binary data");
    sandbox.run("check /dev/null").assert_refused("not a regular file");
    for input in ["host.cu", "empty.cu", "host.cu empty.cu", "docs"] {
        sandbox.run(&format!("check {input}")).assert_refused("no kernel found");
    }
    sandbox.run("show host.cu --stage ir").assert_refused("no kernel found");
}

#[test]
fn wrong_options() {
    let sandbox = Sandbox::with(&[("k.cu", SAFE), ("other.cu", RACY)]);
    let calls = [
        ("--blockdim 4", "--block-dim"),
        ("--block-dim 16,0", "no axis may be 0"),
        ("--grid-dim many", "expected one to three whole numbers"),
        ("--checks race,leaks", "the checks are race, divergence, bounds,"),
        ("--size 32", "expected a pointer's name and a count"),
        ("--alias out=out", "expected the names of two pointers"),
        ("--invariant 'n > 0'", "expected a type and a condition"),
        ("--model 'f = 1'", "expected a call and its value"),
        ("--level warp", "possible values: block, grid, all"),
        ("--fail-on proved", "possible values: true, confirmed, potential, unknown"),
        ("--format xml", "possible values: text, json"),
        ("--jobs 0", "--jobs"),
        ("--timeout NaN", "expected a number of seconds"),
        ("--warp-sync 33", "expected a power of two"),
        ("--assume 'n <'", "at column 4: the text ends too early"),
        ("-p n", "expected NAME=VALUE"),
        ("-p n=3000000000", "`n` has type i32, which cannot hold 3000000000"),
        ("--std c++98 other.cu", "expected c++11"),
        ("--arch hopper", "such as sm_80"),
        ("-include absent.h", "no such file"),
    ];
    for (options, cause) in calls {
        sandbox.run(&format!("check k.cu {options}")).assert_refused(cause);
    }
}

#[test]
fn names_that_match_nothing() {
    let sandbox = Sandbox::with(&[("k.cu", SAFE), ("other.cu", RACY)]);
    for inputs in ["k.cu", "k.cu other.cu"] {
        let run = |options| sandbox.run(&format!("check {inputs} {options}"));
        run("--kernel fil").assert_refused("--kernel `fil` matches no kernel; did you mean `fill`?");
        run("--instantiate 'fil<int>'").assert_refused("did you mean `fill`?");
        run("--assume 'N > 0'").assert_refused("did you mean `n`?");
        run("-p blockDim.w=2").assert_refused("did you mean `blockDim.x`?");
    }
    assert_eq!(verdicts(&sandbox.check("k.cu other.cu -p n=4")), [Verdict::Proved, Verdict::True]);
    assert_eq!(verdicts(&sandbox.check("k.cu other.cu --kernel pairs")), [Verdict::True]);
}

#[test]
fn contradictory_assumptions_prove_nothing() {
    let sandbox = Sandbox::with(&[("k.cu", SAFE)]);
    for options in ["--assume 'n > 4' --assume 'n < 2'", "-p n=1 -p n=2", "-b 32 --assume 'blockDim.x > 64'"] {
        sandbox.run(&format!("check k.cu {options}")).assert_refused("contradict");
    }
}

#[test]
fn a_bad_protocol_is_refused_with_its_line() {
    let sandbox = Sandbox::with(&[("k.map", "format 1\nprotocol k {\n  wr tile[0];\n}")]);
    sandbox.run("check k.map").assert_refused("k.map:3:3: `tile` is not a declared array");
}

#[test]
fn a_missing_libclang_is_reported_once() {
    let sandbox = Sandbox::with(&[("a.cu", SAFE), ("b.cu", RACY), ("lib/readme", "")]);
    let run = |arguments| Run::of(sandbox.command(arguments).env("LIBCLANG_PATH", sandbox.path("lib")));
    run("check a.cu b.cu").assert_refused("apt install libclang");
    let doctor = run("doctor");
    assert!(doctor.status == 2 && doctor.stdout.contains("✗ libclang"), "{doctor:?}");
}

#[test]
fn an_old_libclang_is_refused() {
    let stand_in = r#"struct Text { const char *data; unsigned flags; };
        extern "C" Text clang_getClangVersion() { return {"clang version 14.0.6", 0}; }
        extern "C" const char *clang_getCString(Text text) { return text.data; }
        extern "C" void clang_disposeString(Text) {}"#;
    let sandbox = Sandbox::with(&[("k.cu", SAFE), ("old.cpp", stand_in)]);
    let mut compiler = std::process::Command::new("g++");
    compiler.args(["-shared", "-fPIC", "-o"]).args([sandbox.path("libclang.so"), sandbox.path("old.cpp")]);
    assert!(compiler.status().unwrap().success());
    let run = Run::of(sandbox.command("check k.cu").env("LIBCLANG_PATH", sandbox.path("libclang.so")));
    run.assert_refused("too old (clang version 14.0.6)");
}

#[test]
fn a_bad_macro_in_a_comment_costs_only_its_file() {
    for define in ["-DN-1", "-DF(x"] {
        let sandbox = Sandbox::with(&[("bad.cu", &format!("// {define}\n{SAFE}")), ("good.cu", SAFE)]);
        let report = sandbox.run("check bad.cu good.cu --format json").report();
        let error = report.files[0].error.as_deref().unwrap();
        assert!(error.starts_with("bad.cu, whose first lines define macros: bad option"), "{error}");
        assert_eq!(report.files[1].kernels[0].verdict(), Verdict::Proved);
    }
}

#[test]
fn a_bad_option_is_not_blamed_on_a_comment() {
    let sandbox = Sandbox::with(&[("k.cu", &format!("// -DN=1\n{SAFE}"))]);
    let run = sandbox.run("check k.cu -DF(x");
    run.assert_refused("bad option");
    assert!(!run.stderr.contains("first lines"), "{}", run.stderr);
}
