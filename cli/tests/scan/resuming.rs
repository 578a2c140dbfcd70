//! However a scan is stopped, the same command ends with the records of a plain one.

use crate::sandbox::{RACY, Run, SAFE, Sandbox};
use crate::{corpus, outline};
use std::process::{Command, Stdio};
use verifier::Verdict::{Proved, True};

fn lines_written(sandbox: &Sandbox) -> usize {
    std::fs::read_to_string(sandbox.path("out/results.jsonl")).unwrap_or_default().matches('\n').count()
}

#[test]
fn after_a_kill() {
    let sandbox = corpus(12);
    sandbox.scan("src -o plain --jobs 2");
    let mut scan =
        sandbox.command("scan src -o out --jobs 1").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while lines_written(&sandbox) < 3 && scan.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    scan.kill().and_then(|()| scan.wait()).unwrap();
    let written = sandbox.read("out/results.jsonl");
    let (whole, done) = (&written[..=written.rfind('\n').unwrap()], lines_written(&sandbox) - 1);
    sandbox.write("out/results.jsonl", format!("{whole}{{\"version\":1,\"tool\":\"0."));
    assert_eq!(sandbox.scan("report out").stdout.split(' ').nth(3), Some(&*(done + 1).to_string()));

    let run = sandbox.scan("src -o out");
    assert!(run.stderr.contains(&format!("to analyse, besides {done} done before")), "{run:?}");
    assert_eq!(sandbox.records("out"), sandbox.records("plain"));
    assert!(whole.lines().all(|line| sandbox.read("out/results.jsonl").contains(line)), "a file was analysed again");
}

#[test]
fn after_a_full_disk() {
    let sandbox = Sandbox::with(&[]);
    // Its records hold these long names many times over, and so outgrow every other file of the scan.
    (0..12).for_each(|number| {
        sandbox.write(&format!("src/{number}.cu"), SAFE.replace("fill", &"k".repeat(500_000 + number)))
    });
    sandbox.scan("src -o plain");
    let mut limited = Command::new("bash");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 4000; exec \"$0\" scan src -o out", env!("CARGO_BIN_EXE_faial-rs")]);
    let run = Run::of(limited.current_dir(sandbox.path("")));
    assert!(run.status == 2 && run.stderr.contains("the same command resumes the scan"), "{run:?}");
    assert!((1..12).contains(&sandbox.records("out").len()));
    sandbox.scan("src -o out");
    assert!(sandbox.records("out") == sandbox.records("plain"));
}

#[test]
fn after_the_files_have_changed() {
    let sandbox = corpus(3);
    sandbox.scan("src -o out");
    sandbox.write("src/k00.cu", SAFE);
    std::fs::remove_file(sandbox.path("src/k01.cu")).unwrap();
    assert!(sandbox.scan("src -o out").stderr.starts_with("2 files to analyse, besides 1 done before"));
    let expected = [("src:k00.cu", &[Proved][..]), ("src:k02.cu", &[Proved]), ("src:vendor/copy.cu", &[True])];
    assert_eq!(sandbox.outline("out"), outline(&expected));
}

#[test]
fn after_an_upgrade() {
    let sandbox = corpus(2);
    sandbox.scan("src -o out");
    let before = sandbox.records("out");
    sandbox.write("out/results.jsonl", sandbox.read("out/results.jsonl").replace(&before[0].tool, "0.0.1"));
    assert_eq!(sandbox.scan("report out").stdout, "3 kernels in 3 files: 1 proved, 2 with a true alarm\n");
    assert!(sandbox.scan("src -o out").stderr.starts_with("2 files to analyse\n"));
    assert_eq!(sandbox.records("out"), before);
}

#[test]
fn after_a_record_is_damaged() {
    let sandbox = corpus(2);
    sandbox.scan("src -o out");
    let before = sandbox.records("out");
    sandbox.write("out/results.jsonl", sandbox.read("out/results.jsonl").replacen('{', "\0\0", 1));
    assert!(sandbox.scan("src -o out").stderr.contains("results.jsonl:1 is damaged"));
    assert_eq!(sandbox.records("out"), before);
}

#[test]
fn no_other_scan_takes_the_records_away() {
    let sandbox = Sandbox::with(&[("a/k.cu", SAFE), ("b/k.cu", RACY), ("notes/results.jsonl", "mine")]);
    sandbox.scan("a -o out");
    sandbox.run("scan a -o out --block-dim 4").assert_refused("out holds a scan with other options (`block_dim`");
    sandbox.run("scan a -o out --shard 1/2").assert_refused("out holds a scan that is no shard");
    sandbox.write("vendor/a/k.cu", RACY);
    sandbox.run("scan vendor/a -o out").assert_refused("out holds a scan in which a stands for ./a;");
    sandbox.run("scan a -o notes").assert_refused("notes holds a results.jsonl with no scan.json");
    assert!(sandbox.scan("b -o out").stderr.contains("a is not among the sources"));
    assert_eq!(sandbox.outline("out"), outline(&[("a:k.cu", &[Proved]), ("b:k.cu", &[True])]));

    let lock = std::fs::File::open(sandbox.path("out/.lock")).unwrap();
    lock.lock().unwrap();
    sandbox.run("scan a -o out").assert_refused("another scan is writing to out");
}

#[test]
fn records_of_a_later_version_are_left_alone() {
    let sandbox = corpus(1);
    sandbox.scan("src -o out");
    let later = sandbox.read("out/results.jsonl") + "{\"version\":2}\n";
    sandbox.write("out/results.jsonl", &later);
    sandbox.run("scan src -o out").assert_refused("has version 2");
    assert_eq!(sandbox.read("out/results.jsonl"), later);
}
