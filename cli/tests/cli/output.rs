//! What is printed. Run with `UPDATE_SNAPSHOTS=1` to write the snapshots anew, and review them.
//!
//! Each kernel here has a single smallest witness, so the solver's choices do not show.

use crate::sandbox::{RACY, Run, SAFE, Sandbox, repository};
use std::fs;
use std::process::Stdio;

const SHIFT: &str = "__global__ void shift(int *out, int n) {
  __shared__ int tile[2][2];
  if (threadIdx.x == 0) tile[1][0] = n;
  if (threadIdx.x == 1 && n == 7) out[0] = tile[1][0];
}
";

#[track_caller]
fn assert_snapshot(name: &str, actual: &str) {
    let path = repository().join("cli/tests/cli/snapshots").join(name);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&path, actual).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == actual, "{name} is now:\n{actual}");
}

fn text_of(source: &str, options: &str) -> String {
    Sandbox::with(&[("k.cu", source)]).run(&format!("check k.cu {options}")).stdout
}

#[test]
fn a_proof() {
    assert_snapshot("proof.txt", &text_of(SAFE, "--assume 'n > 0'"));
}

#[test]
fn a_race() {
    assert_snapshot("race.txt", &text_of(SHIFT, "-b 2"));
    assert_snapshot("race.json", &text_of(SHIFT, "-b 2 --format json"));
}

#[test]
fn a_potential_race() {
    let source = "__global__ void nudge(int *a, const float *x) {
  int step = (int)__saturatef(x[0]);
  if (threadIdx.x == 0) a[step] = 1;
  if (threadIdx.x == 1) a[2] = 2;
}";
    assert_snapshot("potential.txt", &text_of(source, "-b 2"));
}

#[test]
fn a_divergent_barrier() {
    let source = "__global__ void split(int *out) {
  if (threadIdx.x == 0)
    __syncthreads();
  out[threadIdx.x] = 1;
}";
    assert_snapshot("divergence.txt", &text_of(source, "-b 2 --checks divergence"));
}

#[test]
fn unknowns_are_grouped_by_cause() {
    let source = "__device__ void deposit(int *slot);
__global__ void first(int *a) { deposit(a); }
__global__ void second(int *a) { deposit(a + 1); }
__global__ void third(int *a) { a[0] = undeclared; }";
    assert_snapshot("unknown.txt", &text_of(source, ""));
}

#[test]
fn the_examples_are_a_race_and_its_repair() {
    let run = |file| {
        let mut command = Sandbox::with(&[]).command(&format!("check examples/{file} --block-dim 16,16"));
        Run::of(command.current_dir(repository()))
    };
    let (safe, racy) = (run("transpose.cu"), run("transpose_racy.cu"));
    assert_eq!((safe.status, racy.status), (0, 1));
    assert!(racy.stdout.contains("true data race on `tile["), "{racy:?}");
}

#[test]
fn colour_is_for_terminals_or_on_request() {
    let (plain, coloured) = (text_of(SHIFT, "-b 2"), text_of(SHIFT, "-b 2 --color always"));
    let mut pieces = coloured.split('\x1b');
    let first = pieces.next().unwrap().to_owned();
    assert_ne!(coloured, plain);
    assert_eq!(pieces.fold(first, |text, piece| text + piece.split_once('m').unwrap().1), plain);
}

#[test]
fn sources_and_paths_cannot_control_the_terminal() {
    let (name, sandbox) = ("k\x1b[2J\u{9b}.cu", Sandbox::with(&[]));
    sandbox
        .write(name, [b"\t/* \x1b]0;title\x07 \xe9 \xe2\x80\xae */ ", RACY.replace('\n', "\r\n").as_bytes()].concat());
    let calls =
        ["check {}", "check {} --format json", "show {} --stage protocol", "check absent{}", "check k.cu --level {}"];
    for call in calls {
        let run = sandbox.run(&call.replace("{}", name));
        let printed = run.stdout + &run.stderr;
        assert!(printed.contains(".cu"), "{printed}");
        assert!(!printed.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{printed:?}");
    }
    assert_eq!(sandbox.check(name).files[0].path, name);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(Sandbox::with(&[("k.cu", RACY)]).command("check k.cu").stdout(Stdio::from(writer)));
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
}
