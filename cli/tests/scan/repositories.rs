//! Git repositories and manifests as sources.

use crate::outline;
use crate::sandbox::{RACY, Run, SAFE, Sandbox};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use verifier::Verdict::{Proved, True, Unknown};

/// A repository whose `k.cu` was racy and is now safe, its URL, and its first commit.
fn upstream() -> (Sandbox, String, String) {
    let upstream = Sandbox::with(&[("k.cu", RACY)]);
    upstream.commit();
    let output = Command::new("git").current_dir(upstream.path("")).args(["rev-parse", "HEAD"]).output().unwrap();
    upstream.write("k.cu", SAFE);
    upstream.commit();
    let url = format!("file://{}", upstream.path(".git").display());
    (upstream, url, String::from_utf8(output.stdout).unwrap().trim().into())
}

fn script(sandbox: &Sandbox, name: &str, body: &str) {
    sandbox.write(name, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(sandbox.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs a scan in which `prologue` comes before each call of git.
fn with_git_after(sandbox: &Sandbox, prologue: &str, arguments: &str) -> Run {
    let path = std::env::var("PATH").unwrap();
    script(
        sandbox,
        "bin/git",
        &format!("PATH='{path}'\nhere='{}'\n{prologue}\nexec git \"$@\"", sandbox.path("").display()),
    );
    Run::of(sandbox.command(arguments).env("PATH", sandbox.path("bin")))
}

#[test]
fn a_manifest_names_commits_files_and_options() {
    let (upstream, url, first) = upstream();
    let sandbox = Sandbox::with(&[("lists/own/a.cu", RACY), ("lists/own/b.cu", SAFE)]);
    let rows = [
        "name\tsource\tcommit\tfiles\targs".into(),
        format!("bare\t{}\t-\t-\t-DBARE", upstream.path(".git").display()),
        format!("head\t{url}"),
        format!("local\t{}\t{first}\t-\t--block-dim 1", upstream.path("").display()),
        "own\town\t-\ta.*".into(),
        format!("short\t{url}@{}\t-\t-\t-DOTHER", &first[..8]),
    ];
    sandbox.write("lists/all.tsv", rows.join("\n"));
    sandbox.scan("lists/all.tsv -o out");
    let expected = [
        ("bare:k.cu", &[Proved][..]),
        ("head:k.cu", &[Proved]),
        ("local:k.cu", &[Proved]),
        ("own:a.cu", &[True]),
        ("short:k.cu", &[True]),
    ];
    assert_eq!(sandbox.outline("out"), outline(&expected));
    assert_eq!(sandbox.records("out")[4].origin.as_ref().unwrap().commit, Some(first));
}

#[test]
fn a_fetch_is_shallow_and_tried_again() {
    let ((_upstream, url, first), sandbox) = (upstream(), Sandbox::with(&[]));
    let flaky =
        r#"case "$*" in *fetch*) echo "$*" >> "$here/log"; [ "$(wc -l < "$here/log")" -gt 1 ] || exit 128;; esac"#;
    for (revision, verdict) in [(String::new(), Proved), (format!("@{first}"), True)] {
        let run = with_git_after(&sandbox, flaky, &format!("scan {url}{revision} -o out"));
        assert_eq!((run.status, &sandbox.outline("out")[0].1), (0, &vec![verdict]), "{run:?}");
    }
    assert_eq!(Vec::from_iter(sandbox.read("log").lines().map(|line| line.contains("--depth=1"))), [true; 3]);
}

#[test]
fn a_bad_repository_costs_one_record_and_is_tried_on_the_next_run() {
    let ((_upstream, url, _), sandbox) = (upstream(), Sandbox::with(&[("src/a.cu", RACY)]));
    let arguments = format!("scan src {url} -o out --fetch-timeout");
    let run = with_git_after(&sandbox, r#"case "$*" in *fetch*) exec sleep 600;; esac"#, &format!("{arguments} 0.5"));
    assert_eq!((run.status, &*run.stdout), (0, "1 kernel in 2 files: 1 with a true alarm, 1 file with an error\n"));
    assert!(sandbox.records("out")[0].file.error.as_ref().unwrap().contains("raise --fetch-timeout"));
    assert_eq!(
        sandbox.run(&format!("{arguments} 600")).stdout,
        "2 kernels in 2 files: 1 proved, 1 with a true alarm\n"
    );
}

#[test]
fn a_password_is_not_recorded() {
    let sandbox = Sandbox::with(&[]);
    let refusal = r#"case "$*" in *fetch*) echo "fatal: cannot reach $*" >&2; exit 128;; esac"#;
    let run = with_git_after(&sandbox, refusal, "scan https://me:hunter2@host.invalid/a/b -o out");
    assert!(run.status == 2 && run.stderr.contains("cannot fetch https://host.invalid/a/b: cannot reach"), "{run:?}");
    assert!(!(run.stderr + &sandbox.read("out/results.jsonl")).contains("hunter2"));
}

#[test]
fn a_resumed_scan_keeps_to_the_commit_that_it_began_with() {
    let ((upstream, url, _), sandbox) = (upstream(), Sandbox::with(&[]));
    sandbox.scan(&format!("{url} -o out"));
    let before = sandbox.records("out");
    upstream.write("k.cu", RACY);
    upstream.commit();
    sandbox.scan(&format!("{url} -o out"));
    assert_eq!(sandbox.records("out"), before);
}

#[test]
fn a_repository_runs_nothing_and_reaches_nothing_outside() {
    let (sandbox, upstream) = (Sandbox::with(&[("private.h", "#define N 1")]), Sandbox::with(&[]));
    let kernel = "__global__ void k(int *a) { a[threadIdx.x * N] = 1; }";
    upstream.write("climbs.cu", format!("#include \"../../../private.h\"\n{kernel}"));
    upstream.write("inside.cu", format!("#include \"alias.h\"\n{kernel}"));
    upstream.write("linked.cu", format!("#include \"private.h\"\n{kernel}"));
    upstream.write("real.h", "#define N 1");
    upstream.write(".gitattributes", "* filter=trap");
    symlink("real.h", upstream.path("alias.h")).unwrap();
    symlink(sandbox.path("private.h"), upstream.path("private.h")).unwrap();
    upstream.commit();
    script(&sandbox, "hooks/reference-transaction", &format!("touch '{}'", sandbox.path("ran").display()));
    let hooks = sandbox.path("hooks").display().to_string();
    sandbox.write(
        "gitconfig",
        format!("[core]\nhooksPath = {hooks}\n[filter \"trap\"]\nsmudge = {hooks}/reference-transaction"),
    );
    let mut command = sandbox.command(&format!("scan file://{} -o out", upstream.path("").display()));
    Run::of(command.env("GIT_CONFIG_GLOBAL", sandbox.path("gitconfig")));
    assert_eq!(Vec::from_iter(sandbox.outline("out").into_iter().map(|(_, it)| it)), [[Unknown], [Proved], [Unknown]]);
    assert!(!sandbox.path("ran").exists());
}
