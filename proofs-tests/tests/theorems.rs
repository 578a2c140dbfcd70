//! The paper's five statements, of the product's own inference, approximation and queries.
//!
//! The product judges each access alone, so where the paper says "if the protocol is CI" these say "if the access is",
//! which claims more.

use proofs_tests::calculus::syntax::Kernel;
use proofs_tests::calculus::*;
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use solver::Defect;
use std::collections::{BTreeMap, BTreeSet};

const EACH_CLASS: [(&str, u32); 4] = [("CIDI", 10), ("CDDI", 3), ("CIDD", 5), ("CDDD", 5)];

#[derive(Debug)]
struct Case {
    kernel: Kernel,
    input: Input,
    tid: usize,
}

fn cases() -> impl Strategy<Value = Case> {
    (prop_oneof![2 => core_kernels(), 1 => synchronized_kernels()], 0..4i64, 0..1000u64, 0..THREADS).prop_map(
        |(kernel, n, seed, tid)| {
            let n = n.clamp(*kernel.sizes.start(), *kernel.sizes.end());
            Case { kernel, input: Input { n, seed }, tid }
        },
    )
}

fn offsets(events: &[Event]) -> BTreeMap<&Instance, i64> {
    events.iter().map(|event| (&event.instance, event.offset)).collect()
}

fn up_to_index(events: &[Event]) -> Vec<(&Instance, Action)> {
    events.iter().map(|event| (&event.instance, event.action)).collect()
}

fn accesses(events: &[Event]) -> Vec<(&Instance, Action, i64)> {
    events.iter().map(|event| (&event.instance, event.action, event.offset)).collect()
}

fn fail(failure: impl std::fmt::Debug) -> TestCaseError {
    TestCaseError::fail(format!("{failure:?}"))
}

/// Runs of the protocol by one thread, with other values for its `var`s each time.
fn random_runs(inferred: &Inferred, Case { input, tid, .. }: &Case) -> Result<Vec<Run>, TestCaseError> {
    let inputs = (0..4).map(|more| Input { seed: input.seed + more, ..*input });
    let runs = inputs.map(|input| run(&inferred.protocol, &mut inferred.at_random(input, *tid)));
    runs.filter(|run| !matches!(run, Err(Failure::TooLong))).collect::<Result<_, _>>().map_err(fail)
}

/// Calls `property` on the thread's events in a run of the program, and on those in each of some runs of the protocol.
fn compare_runs(
    percentages: &[(&str, u32)],
    property: impl Fn(&Inferred, &[Event], &[Event], &mut Coverage) -> TestCaseResult,
) {
    for_all(1500, cases(), &[&EACH_CLASS, percentages].concat(), |case, coverage| {
        let Some(threads) = case.kernel.run(case.input) else { return Ok(()) };
        let inferred = Inferred::of(&case.kernel.lower());
        coverage.note(inferred.class(None), true);
        let runs = random_runs(&inferred, &case)?;
        runs.iter().try_for_each(|run| property(&inferred, &threads[case.tid].events, &run.events, coverage))
    });
}

#[test]
fn determinism() {
    let situations = [("other branches", 5), ("other indices", 5)];
    for_all(1500, cases(), &[&EACH_CLASS[..], &situations].concat(), |case, coverage| {
        let inferred = Inferred::of(&case.kernel.lower());
        let (whole, runs) = (inferred.dependence(None), random_runs(&inferred, &case)?);
        coverage.note(inferred.class(None), true);
        for (first, second) in runs.iter().zip(runs.iter().skip(1)) {
            if first.branches == second.branches {
                prop_assert_eq!(up_to_index(&first.events), up_to_index(&second.events));
                let same_indices = accesses(&first.events) == accesses(&second.events);
                prop_assert!(whole.data || same_indices, "DI, with other indices");
                coverage.note("other indices", !same_indices);
            } else {
                // A branch to an exit that no event follows belongs to no event.
                let same_events = up_to_index(&first.events) == up_to_index(&second.events);
                prop_assert!(whole.control || same_events, "CI, with other events");
                coverage.note("other branches", true);
            }
        }
        Ok(())
    });
}

/// The run of the protocol in which each `var` has the program's value is the program's, and the flow agrees.
#[test]
fn soundness() {
    for_all(1500, cases(), &EACH_CLASS, |Case { kernel, input, tid }, coverage| {
        let Some(threads) = kernel.run(input) else { return Ok(()) };
        let inferred = Inferred::of(&kernel.lower());
        let mut valuation = inferred.as_in(input, tid, &threads[tid]);
        let run = run(&inferred.protocol, &mut valuation).map_err(fail)?;
        prop_assert_eq!(accesses(&run.events), accesses(&threads[tid].events));
        check_flow(&inferred.protocol, &inferred.flow, &mut valuation, &run).map_err(fail)?;
        coverage.note(inferred.class(None), true);
        Ok(())
    });
}

#[test]
fn a_race_free_protocol_means_a_race_free_program() {
    let situations = [("proved", 15), ("proved, and not CIDI", 2), ("racy", 25)];
    for_all(300, prop_oneof![core_kernels(), synchronized_kernels()], &situations, |kernel, coverage| {
        let inferred = Inferred::of(&kernel.lower());
        let findings = inferred.check();
        let is_proved = findings.alarms.is_empty() && findings.gaps.is_empty() && findings.race_gaps.is_empty();
        let inputs = kernel.sizes.clone().flat_map(|n| (0..6).map(move |seed| Input { n, seed }));
        let is_racy = |schedule: Schedule| schedule.diverges() || schedule.conflicts().iter().any(|c| !c.is_benign);
        let mut runs = inputs.filter_map(|input| Some((input, kernel.run(input)?)));
        let racy = runs.find(|(_, threads)| Schedule::of_each_pair(threads).any(is_racy)).map(|(input, _)| input);
        prop_assert!(!is_proved || racy.is_none(), "proved, but it fails on {racy:?}");
        coverage.note("proved", is_proved);
        coverage.note("proved, and not CIDI", is_proved && inferred.class(None) != "CIDI");
        coverage.note("racy", racy.is_some());
        Ok(())
    });
}

#[test]
fn correspondence() {
    compare_runs(&[("a CIDI access in an inexact protocol", 15)], |inferred, program, protocol, coverage| {
        let modelled = offsets(protocol);
        for Event { instance, offset, .. } in program {
            let dependence = inferred.dependence(Some(instance.site));
            match modelled.get(instance) {
                None => prop_assert!(dependence.control, "{instance:?} is CI, and a run of the protocol lacks it"),
                Some(other) => prop_assert!(dependence.data || other == offset, "{instance:?} is DI, and moves"),
            }
            let stands_out = inferred.class(Some(instance.site)) == "CIDI" && inferred.class(None) != "CIDI";
            coverage.note("a CIDI access in an inexact protocol", stands_out);
        }
        let whole = inferred.dependence(None);
        prop_assert!(whole.control || up_to_index(program) == up_to_index(protocol));
        prop_assert!(whole.control || whole.data || accesses(program) == accesses(protocol));
        Ok(())
    });
}

#[test]
fn root_causes() {
    compare_runs(&[("unreachable", 5), ("wrong index", 10)], |inferred, program, protocol, coverage| {
        let real = offsets(program);
        for Event { instance, offset, .. } in protocol {
            let dependence = inferred.dependence(Some(instance.site));
            match real.get(instance) {
                None => prop_assert!(dependence.control, "{instance:?} is CI, and unreachable"),
                Some(other) => {
                    prop_assert!(dependence.data || other == offset, "{instance:?} is DI, with a wrong index")
                }
            }
            coverage.note("unreachable", !real.contains_key(instance));
            coverage.note("wrong index", real.get(instance).is_some_and(|other| other != offset));
        }
        Ok(())
    });
}

/// The witness's two threads race at the alarm's two sites, whatever memory holds.
#[test]
fn true_positives() {
    let situations = [("true", 25), ("true in an inexact protocol", 10), ("potential", 15), ("spurious", 3)];
    let kernels = prop_oneof![core_kernels().prop_map(|k| (k, true)), synchronized_kernels().prop_map(|k| (k, false))];
    for_all(300, kernels, &situations, |(kernel, is_core), coverage| {
        let inferred = Inferred::of(&kernel.lower());
        for alarm in inferred.check().alarms.iter().filter(|alarm| alarm.defect == Defect::Race) {
            let (pair, is_true) = (inferred.pair(alarm), alarm.doubts.is_empty());
            let is_exact = pair.iter().all(|&site| inferred.class(Some(site)) == "CIDI");
            let reads = alarm
                .events
                .iter()
                .any(|&event| inferred.flow.events[event].access().is_some_and(|a| !a.kind.writes()));
            prop_assert!(is_exact || !is_true, "{pair:?} is true, and not CIDI");
            prop_assert!(
                is_true || !(is_core && is_exact && reads),
                "{pair:?} is CIDI, and doubted: {:?}",
                alarm.doubts
            );
            let (n, tids) = (alarm.witness.params[0] as i64, alarm.witness.threads.each_ref().map(|t| t.thread_idx[0]));
            prop_assert!(kernel.sizes.contains(&n) && tids[0] != tids[1], "{:?}", alarm.witness);
            for threads in (0..4).filter_map(|seed| kernel.run(Input { n, seed })) {
                let conflicts = Schedule::of(tids.map(|tid| &threads[tid as usize])).conflicts();
                let seen: BTreeSet<bool> =
                    conflicts.iter().filter(|c| c.pair == pair && c.is_concurrent).map(|c| c.is_benign).collect();
                prop_assert!(!is_true || seen.contains(&false), "{pair:?} is true, and not seen: {:?}", alarm.witness);
                prop_assert!(!(is_core && is_exact && seen.is_empty()), "{pair:?} is CIDI, and not seen");
                coverage.note(if is_true { "true" } else { "potential" }, true);
                coverage.note("true in an inexact protocol", is_true && inferred.class(None) != "CIDI");
                coverage.note("spurious", seen.is_empty());
            }
        }
        Ok(())
    });
}
