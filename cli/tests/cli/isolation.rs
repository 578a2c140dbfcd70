//! One bad file costs one error record, and workers change nothing else.

use crate::sandbox::{RACY, SAFE, Sandbox, verdicts};
use verifier::Verdict;

/// libclang waits for ever to open this header, if [`with_pipe`] made it. The macro hides that until then.
const ENDLESS: &str = "#define PIPE \"pipe.h\"\n#include PIPE\n";

fn with_pipe(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::with(files);
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path("pipe.h")).status().unwrap().success());
    sandbox
}

/// Checks `bad` between two good files, in one worker, and gives its error.
fn error_of(bad: &str, options: &str) -> String {
    let sandbox = with_pipe(&[("a.cu", SAFE), ("b.cu", bad), ("c.cu", RACY)]);
    let run = sandbox.run(&format!("check a.cu b.cu c.cu --jobs 1 --format json {options}"));
    let report = run.report();
    assert_eq!((run.status, verdicts(&report)), (2, vec![Verdict::Proved, Verdict::True]));
    let error = report.files[1].error.clone().unwrap();
    assert_eq!(run.stderr, format!("error: {error}\n"));
    error
}

#[test]
fn an_unreadable_file() {
    assert!(error_of("\0\0\0", "").contains("binary data"));
}

#[test]
fn a_crash_in_libclang() {
    let overflow = format!("__global__ void k(int *a) {{ a[0] = {}1; }}", "- ".repeat(2_000_000));
    let error = error_of(&overflow, "");
    assert!(error.contains("b.cu") && error.contains("libclang"), "{error}");
}

#[test]
fn a_hang() {
    assert!(error_of(ENDLESS, "--timeout 2").contains("made no progress"));
}

#[test]
fn runaway_memory() {
    let doublings: String = (1..40).map(|level| format!("#define A{level} A{0} A{0}\n", level - 1)).collect();
    let source = format!("#define A0 1,\n{doublings}int table[] = {{A39}};");
    assert!(error_of(&source, "--memory-limit 300").contains("used more than 300 MB"));
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let sandbox = Sandbox::with(&[]);
    for file in 0..6 {
        let kernel = |index: usize| [SAFE, RACY][(file + index) % 2].replacen('(', &format!("{index}("), 1);
        sandbox.write(&format!("src/{file}.cu"), (0..6 - file).map(kernel).collect::<String>());
    }
    for inputs in ["src", "src/0.cu"] {
        let [serial, parallel] = [1, 4].map(|jobs| sandbox.run(&format!("check {inputs} --format json -j {jobs}")));
        assert_eq!(serial, parallel);
        assert_eq!(verdicts(&serial.report())[..2], [Verdict::Proved, Verdict::True]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_worker_outlives_its_parent() {
    use std::io::Read;
    use std::process::Stdio;

    // A worker keeps its parent's standard input, so the other end of this socket closes only when both have ended.
    let (mut ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
    let sandbox = with_pipe(&[("k.cu", ENDLESS)]);
    let mut parent =
        sandbox.command("check k.cu").stdin(Stdio::from(std::os::fd::OwnedFd::from(theirs))).spawn().unwrap();
    let child_of_parent = format!("PPid:\t{}\n", parent.id());
    let has_worker = || {
        let status = |entry: std::fs::DirEntry| std::fs::read_to_string(entry.path().join("status")).ok();
        std::fs::read_dir("/proc").unwrap().flatten().filter_map(status).any(|status| status.contains(&child_of_parent))
    };
    while !has_worker() {
        assert!(parent.try_wait().unwrap().is_none(), "the run ended before it had a worker");
    }
    parent.kill().unwrap();
    parent.wait().unwrap();
    ours.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
    assert_eq!(ours.read(&mut [0]).unwrap(), 0);
}
