use crate::Found::*;
use crate::*;
use simulator::Ending;

#[test]
fn a_race_that_hangs_on_an_invented_value_is_not_certain() {
    assert_eq!(race("a[s[t]] = t;", 1, 2), Doubtful(Doubt::Uninitialized));
    assert_eq!(race("if (!s[t]) a[0] = t;", 1, 2), Doubtful(Doubt::Uninitialized));
    assert_eq!(race("a[0] = s[t];", 1, 2), Doubtful(Doubt::Uninitialized));
    assert_eq!(race("a[clock() / 8] = t;", 1, 2), Doubtful(Doubt::Opaque));
    assert_eq!(race("a[t / n] = t;", 1, 2), Doubtful(Doubt::Undefined));
    assert_eq!(race("a[__shfl_sync(3, 0, 9)] = t;", 1, 2), Doubtful(Doubt::Undefined));
    assert_eq!(race("int big = 65536 * (int)t; a[big * 65536] = t;", 1, 2), Doubtful(Doubt::Overflow));
}

#[test]
fn the_branch_not_taken_casts_doubt_on_what_it_would_have_done() {
    let uninitialized = || Doubtful(Doubt::Uninitialized);
    assert_eq!(race("int i = 0; if (s[0]) i = t; a[i] = t;", 1, 2), uninitialized());
    assert_eq!(race("if (s[0]) b[t] = t; a[b[t]] = t;", 1, 2), uninitialized());
    assert_eq!(race("if (s[0]) return; a[0] = t;", 1, 2), uninitialized());
    assert_eq!(race("a[t] = t; if (s[0]) sync; b[t] = a[t ^ 1];", 1, 2), uninitialized());
    assert_eq!(race("int i = 0; for (; i < 3; i++) if (s[0]) break; a[i] = t;", 1, 2), uninitialized());
}

#[test]
fn an_invented_value_spoils_nothing_else() {
    assert_eq!(race("b[t] = clock(); a[0] = t;", 1, 2), Certain);
    assert_eq!(race("int v = 0; if (clock() > 1) v = 2; b[t] = v; a[0] = t;", 1, 2), Certain);
    assert_eq!(race("for (int i = 0; i < clock(); i++) b[t]++; a[a[9]] = t;", 1, 2), Certain);
}

#[test]
fn a_failed_assumption_in_any_thread_withdraws_every_claim() {
    let run = run("a[0] = t; assert(t == 0);", 1, 2);
    assert!(matches!(run.ending, Ending::Excluded(_)) && run.races.is_empty());
    assert_eq!(race("a[0] = t; assert(t < 2);", 1, 2), Certain);
    assert_eq!(race("a[0] = t; assert(s[0] == 0);", 1, 2), Doubtful(Doubt::UncheckedAssumption));
}

#[test]
fn races_before_an_obstacle_stand_unless_an_assumption_lies_beyond_it() {
    let before = |obstacle: &str| {
        let source = format!(
            "__device__ void opaque(int *); __device__ int deep(int n) {{ return deep(n + 1); }} {}",
            kernel(obstacle)
        );
        let run = run_with(&source, &Input::linear(1, 2), &Options { max_steps: 50_000, ..Options::default() });
        (best(run.races.iter().map(|race| race.doubt)), run.ending)
    };
    assert_eq!(before("a[0] = t; while (n < 1) b[t]++;"), (Certain, Ending::OutOfSteps));
    assert_eq!(before("a[0] = t; while (n < 1) b[t]++; assert(t);").0, Doubtful(Doubt::UncheckedAssumption));
    assert!(matches!(before("a[0] = t; opaque(b);"), (Certain, Ending::Gap(_))));
    assert!(matches!(before("opaque(b); a[0] = t;"), (Nothing, Ending::Gap(_))));
    assert!(matches!(before("a[0] = deep(t);"), (Nothing, Ending::Gap(_))));
    assert!(matches!(before("a = 0; a[0] = t;"), (Nothing, Ending::Fault(_))));
}

#[test]
fn memory_is_capped() {
    let options = Options { max_memory_bytes: 1 << 20, ..Options::default() };
    let run = run_with(&kernel("for (long i = 0;; i += 999) a[i] = 1;"), &Input::linear(1, 1), &options);
    assert_eq!(run.ending, Ending::OutOfMemory);
}

#[test]
fn preconditions_are_checked_in_every_thread_before_a_run_is_cut_short() {
    let cut_short = |precondition| {
        let source = kernel(&format!("__requires({precondition}); a[0] = t; while (n < 1) b[t]++;"));
        let options = Options { max_steps: 5000, blocks: Some(vec![[0, 0, 0], [1, 0, 0]]), ..Options::default() };
        best(run_with(&source, &Input::linear(2, 256), &options).races.iter().map(|race| race.doubt))
    };
    assert_eq!([cut_short("blockIdx.x + t < 257"), cut_short("blockIdx.x + t < 256")], [Certain, Nothing]);
}
