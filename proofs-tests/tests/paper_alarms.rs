//! The paper's four kinds of alarm.

use proofs_tests::calculus::syntax::Expr::{Bound, N, Number, Tid};
use proofs_tests::calculus::syntax::{Expr, Kernel, Kind, Stmt, Test};
use proofs_tests::calculus::{Inferred, Input, Pair, Schedule};
use std::collections::BTreeSet;

const SEEDS: u64 = 64;

fn load(array: char, index: Expr, inside: Stmt) -> Stmt {
    Kind::Let { array, index, body: vec![inside] }.into()
}

fn store(array: char, index: Expr, value: Expr) -> Stmt {
    Kind::Store { array, index, value }.into()
}

fn when(test: Test, then: Stmt) -> Stmt {
    Kind::If { test, then: vec![then], otherwise: Vec::new() }.into()
}

/// The class, and each alarm with the sites of the values that it blames.
fn verdict(kernel: &Kernel) -> (&'static str, Vec<(Pair, Vec<u32>)>) {
    let inferred = Inferred::of(&kernel.lower());
    let blamed =
        |alarm: &solver::Finding| Vec::from_iter(BTreeSet::from_iter(alarm.doubts.iter().map(|d| d.span.line)));
    (inferred.class(None), inferred.check().alarms.iter().map(|alarm| (inferred.pair(alarm), blamed(alarm))).collect())
}

fn racy_runs(kernel: &Kernel) -> u64 {
    let is_racy = |&seed: &u64| {
        let threads = kernel.run(Input { n: *kernel.sizes.end(), seed }).expect("the run is short");
        Schedule::of_each_pair(&threads).any(|schedule| schedule.conflicts().iter().any(|conflict| !conflict.is_benign))
    };
    (0..SEEDS).filter(is_racy).count() as u64
}

/// Each round adds the upper part of the sums that are left to the lower.
fn reduction(end_of_round: Vec<Stmt>) -> Kernel {
    let add = load('A', Tid + N - Bound(0), load('A', Tid, store('A', Tid, Bound(0) + Bound(1))));
    let body = [vec![when(Test::Less(Tid, N - Bound(0)), add)], end_of_round].concat();
    Kernel::new(vec![Kind::For { from: Number(0), to: N, body }.into()], 2..=2)
}

#[test]
fn a_reduction_with_no_barrier_is_a_true_alarm() {
    assert_eq!(verdict(&reduction(vec![])), ("CIDI", vec![([3, 5], vec![])]));
    assert_eq!(racy_runs(&reduction(vec![])), SEEDS);
}

#[test]
fn a_barrier_repairs_the_reduction() {
    assert_eq!(verdict(&reduction(vec![Kind::Sync.into()])), ("CIDI", vec![]));
    assert_eq!(racy_runs(&reduction(vec![Kind::Sync.into()])), 0);
}

#[test]
fn a_branch_on_data_races_for_some_memory() {
    let kernel =
        Kernel::new(vec![load('A', Tid, when(Test::Less(Bound(0), Number(2)), store('B', Number(0), Tid)))], 0..=0);
    assert_eq!(verdict(&kernel), ("CDDI", vec![([3, 3], vec![1])]));
    assert!((1..SEEDS).contains(&racy_runs(&kernel)));
}

#[test]
fn a_scatter_races_for_some_memory() {
    let kernel = Kernel::new(vec![load('A', Tid, store('B', Bound(0), Tid))], 0..=0);
    assert_eq!(verdict(&kernel), ("CIDD", vec![([2, 2], vec![1])]));
    assert!((1..SEEDS).contains(&racy_runs(&kernel)));
}

#[test]
fn an_index_that_the_thread_stored_itself_is_a_spurious_alarm_and_never_true() {
    let kernel = Kernel::new(vec![store('M', Tid, Tid), load('M', Tid, store('M', Bound(0), Tid))], 0..=0);
    assert_eq!(verdict(&kernel), ("CIDD", vec![([1, 3], vec![2]), ([2, 3], vec![2]), ([3, 3], vec![2])]));
    assert_eq!(racy_runs(&kernel), 0);
}
