//! `simulate`, and replay in `check`.

use crate::sandbox::{RACY, SAFE, Sandbox, verdicts};
use std::collections::BTreeSet;
use verifier::{Alarm, Check, Code, Report, Verdict};

const SCATTER: &str = "__global__ void scatter(const int *idx, int *out, int n) {
  if (threadIdx.x < n) out[idx[threadIdx.x]] = threadIdx.x;
}";

fn alarm(report: &Report) -> &Alarm {
    &report.files[0].kernels[0].alarms[0]
}

fn simulate(sandbox: &Sandbox, arguments: &str) -> Report {
    sandbox.run(&format!("simulate --format json {arguments}")).report()
}

#[track_caller]
fn assert_repeats(sandbox: &Sandbox, found: &Alarm) {
    let again = simulate(sandbox, found.repeat.as_ref().unwrap().strip_prefix("faial-rs simulate").unwrap());
    let places = |alarm: &Alarm| BTreeSet::from_iter(alarm.locations.clone());
    let same = |alarm: &Alarm| alarm.certainty == Verdict::Confirmed && places(alarm) == places(found);
    assert!(again.files[0].kernels[0].alarms.iter().any(same), "{:?}", found.repeat);
}

/// A one-dimensional array of 32-bit integers, as NumPy saves it.
fn npy(values: &[i32]) -> Vec<u8> {
    let header = format!("{{'descr': '<i4', 'fortran_order': False, 'shape': ({},), }}\n", values.len());
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &data].concat()
}

#[test]
fn check_replays_a_true_alarm() {
    let sandbox = Sandbox::with(&[("k.cu", RACY)]);
    let report = sandbox.check("k.cu");
    assert_eq!((alarm(&report).certainty, alarm(&report).replayed), (Verdict::True, true));
    assert_repeats(&sandbox, alarm(&report));
}

#[test]
fn check_confirms_a_potential_alarm_with_the_cells_that_it_needs() {
    let sandbox = Sandbox::with(&[("k.cu", SCATTER)]);
    let report = sandbox.check("k.cu --block-dim 2");
    assert_eq!(alarm(&report).certainty, Verdict::Confirmed);
    assert_eq!(alarm(&report).input, ["idx[0] = idx[1] = 0"]);
    assert_repeats(&sandbox, alarm(&report));
}

#[test]
fn nothing_outside_the_contract_is_confirmed() {
    let spread = "__global__ void k(float *x, int *a, int n) { a[n * threadIdx.x + (int)__saturatef(x[threadIdx.x])] = threadIdx.x; }";
    let launched = format!("{SCATTER} void host(int *a, int *b) {{ scatter<<<1, 1>>>(a, b, 5); }}");
    let sandbox = Sandbox::with(&[("k.cu", spread), ("launched.cu", &launched)]);
    for command in ["check", "simulate"] {
        let verdict = |arguments: &str| verdicts(&sandbox.run(&format!("{command} --json {arguments}")).report())[0];
        assert_eq!(verdict("k.cu -p n=1"), Verdict::Confirmed);
        for contract in ["k.cu -p n=2", "k.cu --assume 'n > 1'", "k.cu -p n=1 --level grid", "launched.cu"] {
            assert!(verdict(contract) > Verdict::Confirmed, "{command} {contract}");
        }
    }
}

#[test]
fn a_missing_acquire_has_its_own_code() {
    let source = "__global__ void k(int *data, int *flag) {
      if (blockIdx.x) { data[0] = 1; __threadfence(); atomicExch(flag, 1); }
      else { while (atomicAdd(flag, 0) == 0); data[1] = data[0]; } }";
    let sandbox = Sandbox::with(&[("k.cu", source)]);
    let report = simulate(&sandbox, "k.cu -b 1 -g 2 --once");
    assert_eq!((alarm(&report).certainty, alarm(&report).code), (Verdict::Potential, Code::MissingAcquire));
}

#[test]
fn a_search_confirms_or_says_unknown_and_repeats_itself() {
    let sandbox = Sandbox::with(&[("racy.cu", SCATTER), ("safe.cu", SAFE)]);
    let run = sandbox.run("simulate racy.cu --json --seed 7");
    assert_eq!((run.status, verdicts(&run.report())), (1, vec![Verdict::Confirmed]));
    assert_eq!(run, sandbox.run("simulate racy.cu --json --seed 7"));
    assert_repeats(&sandbox, alarm(&run.report()));
    let run = sandbox.run("simulate safe.cu --json");
    assert_eq!((run.status, verdicts(&run.report())), (0, vec![Verdict::Unknown]));
}

#[test]
fn a_barrier_that_no_run_needs_is_potential() {
    let source =
        "__global__ void k(int *a) { int t = threadIdx.x; a[t] = t;\n__syncthreads();\na[64 + t] = a[t ^ FLIP]; }";
    let sandbox = Sandbox::with(&[("k.cu", source)]);
    let verdict = |flip| {
        simulate(&sandbox, &format!("k.cu -b 8 -D FLIP={flip}")).files[0].kernels[0].verdicts[&Check::RedundantBarrier]
    };
    assert_eq!([verdict(0), verdict(1)], [Verdict::Potential, Verdict::Unknown]);
}

#[test]
fn one_launch_reads_and_writes_npy_files() {
    let sandbox = Sandbox::with(&[("k.cu", SCATTER)]);
    sandbox.write("idx.npy", npy(&[2, 0, 1]));
    assert_eq!(sandbox.run("simulate k.cu -b 4 -p n=3 --input idx=idx.npy --output out=out.npy").status, 0);
    let saved = std::fs::read(sandbox.path("out.npy")).unwrap();
    assert!(saved.ends_with(&[b'\n', 1, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0]));
}

#[test]
fn a_launch_that_makes_no_sense_is_refused() {
    let sandbox = Sandbox::with(&[("k.cu", SCATTER), ("text.npy", "1 2 3")]);
    let refusals = [
        ("--input idx=none.npy", "cannot read none.npy"),
        ("--input idx=text.npy", "not a .npy file"),
        ("--fill index=1", "no array `index`"),
        ("--set n=1.5", "cannot hold `1.5`"),
        ("--set idx.x=1", "neither a parameter nor"),
        ("--only-block 1", "no block (1, 0, 0)"),
        ("--once --assume 'n > 0'", "breaks an assumption"),
        ("--output out=no/such/out.npy", "cannot write no/such/out.npy"),
        ("--once --seed 3", "cannot be used with"),
    ];
    for (arguments, cause) in refusals {
        let run = sandbox.run(&format!("simulate k.cu {arguments}"));
        assert!(run.status == 2 && run.stderr.contains(cause), "{arguments}: {run:?}");
    }
}

#[test]
fn a_repeat_keeps_the_aliases_of_a_launch_site() {
    let source = "__global__ void k(int *a, int *b) { a[threadIdx.x] = b[threadIdx.x]; }
      void host(int *p) { k<<<1, 4>>>(p, p + 1); }";
    let sandbox = Sandbox::with(&[("k.cu", source)]);
    assert_repeats(&sandbox, alarm(&sandbox.check("k.cu")));
}
