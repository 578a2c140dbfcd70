//! Phases and the queries on them, against the traces of every thread in every launch that the contract allows.

use proofs_tests::calculus::syntax::{Expr, Kernel, Kind, Test};
use proofs_tests::calculus::*;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use solver::{Defect, Finding};
use std::collections::BTreeSet;

/// What some two threads do, in some launch.
#[derive(Default)]
struct Truth {
    races: BTreeSet<Pair>,
    /// Races of a thread that has exited.
    after_exit: BTreeSet<Pair>,
    one_sided_barriers: BTreeSet<Site>,
    diverges: bool,
}

fn brute_force(kernel: &Kernel) -> Option<Truth> {
    let mut truth = Truth::default();
    for n in kernel.sizes.clone() {
        for schedule in Schedule::of_each_pair(&kernel.run(Input { n, seed: 0 })?) {
            for conflict in schedule.conflicts() {
                if conflict.is_concurrent { &mut truth.races } else { &mut truth.after_exit }.insert(conflict.pair);
            }
            truth.one_sided_barriers.extend(schedule.one_sided_barriers());
            truth.diverges |= schedule.diverges();
        }
    }
    Some(truth)
}

fn witness_shows_it(kernel: &Kernel, inferred: &Inferred, alarm: &Finding) -> TestCaseResult {
    let (n, pair) = (alarm.witness.params[0] as i64, inferred.pair(alarm));
    let threads = kernel.run(Input { n, seed: 0 }).expect("every launch has been run");
    let schedule = Schedule::of(alarm.witness.threads.each_ref().map(|thread| &threads[thread.thread_idx[0] as usize]));
    let shows = match alarm.defect {
        Defect::Race => schedule.conflicts().iter().any(|conflict| conflict.pair == pair && conflict.is_concurrent),
        _ => schedule.one_sided_barriers().contains(&inferred.flow.events[alarm.events[0]].span().line),
    };
    prop_assert!(shows && kernel.sizes.contains(&n), "{pair:?} is true, and not seen: {alarm:?}");
    Ok(())
}

#[test]
fn a_thread_that_goes_round_a_barrier_to_its_exit_is_in_no_true_race_with_a_later_phase() {
    let doubts = |first: Kind, second: Kind| {
        let store = Kind::Store { array: 'A', index: Expr::Number(0), value: Expr::Tid };
        let (test, then) = (Test::Less(Expr::Number(0), Expr::Tid), vec![first.into(), second.into()]);
        let branch = Kind::If { test, then, otherwise: vec![store.into()] };
        let findings = Inferred::of(&Kernel::new(vec![branch.into()], 0..=0).lower()).check();
        findings.alarms.iter().map(|alarm| alarm.doubts.len()).collect::<Vec<_>>()
    };
    let read = || Kind::Let { array: 'A', index: Expr::Number(0), body: Vec::new() };
    assert_eq!(doubts(Kind::Sync, read()), [1]);
    assert_eq!(doubts(read(), read()), [0, 0]);
}

#[test]
fn the_pairs_reported_are_those_that_race() {
    let situations = [
        ("exactly the racing pairs", 75),
        ("racy, with a barrier in a loop", 4),
        ("racy, with a barrier in nested loops", 1),
        ("racy, with a barrier that never runs", 3),
        ("proved, with a barrier and a write", 10),
        ("divergent", 3),
    ];
    for_all(900, exact_kernels(), &situations, |kernel, coverage| {
        let Some(truth) = brute_force(&kernel) else { return Ok(()) };
        let inferred = Inferred::of(&kernel.lower());
        let (findings, flow) = (inferred.check(), &inferred.flow);
        let (races, divergences): (Vec<_>, Vec<_>) = findings.alarms.iter().partition(|a| a.defect == Defect::Race);
        for alarm in findings.alarms.iter().filter(|alarm| alarm.doubts.is_empty()) {
            witness_shows_it(&kernel, &inferred, alarm)?;
        }
        for site in findings.uniform.iter().map(|&barrier| flow.events[barrier].span().line) {
            prop_assert!(!truth.one_sided_barriers.contains(&site), "the barrier at {site} is not uniform");
        }
        if truth.diverges {
            prop_assert!(!divergences.is_empty() || !findings.divergence_gaps.is_empty(), "divergence is missed");
            prop_assert!(!findings.race_gaps.is_empty(), "races are proved absent in spite of divergence");
            coverage.note("divergent", true);
        }
        if !findings.race_gaps.is_empty() {
            return Ok(());
        }
        let reported: BTreeSet<Pair> = races.iter().map(|alarm| inferred.pair(alarm)).collect();
        let racing = &truth.races | &truth.after_exit;
        prop_assert!(racing.is_subset(&reported), "missed: {:?}", &racing - &reported);
        coverage.note("exactly the racing pairs", racing == reported);
        coverage.note("more than the racing pairs", racing != reported);
        coverage.note("a race after an exit", !truth.after_exit.is_empty());

        let nesting = flow.syncs().map(|(barrier, _)| flow.events[barrier].loops.len()).max();
        let threads = kernel.run(Input { n: *kernel.sizes.start(), seed: 0 }).expect("every launch has been run");
        let is_skipped = |site| threads[0].events.iter().all(|event| event.instance.site != site);
        if racing.is_empty() {
            let writes = flow.accesses().any(|(_, access)| access.kind.writes());
            coverage.note("proved, with a barrier and a write", reported.is_empty() && nesting.is_some() && writes);
        } else {
            coverage.note("racy, with a barrier in a loop", nesting >= Some(1));
            coverage.note("racy, with a barrier in nested loops", nesting >= Some(2));
            coverage.note("racy, with a barrier that never runs", flow.syncs().any(|(_, s)| is_skipped(s.span.line)));
        }
        Ok(())
    });
}
