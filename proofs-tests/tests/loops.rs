//! Inference of loops as CUDA has them, against running one thread.

use jaminan::{Op, Type};
use proofs_tests::calculus::ir::{binary, convert, int};
use proofs_tests::calculus::loops::{Arguments, Loops, arguments, loops};
use proofs_tests::calculus::*;
use proptest::prelude::*;
use protocol::Term;
use protocol::phases::FactKind;

fn fail(arguments: Arguments, tid: usize, failure: impl std::fmt::Debug) -> TestCaseError {
    TestCaseError::fail(format!("thread {tid} with {arguments:?}: {failure:?}"))
}

/// The protocol can make the thread's accesses, in order and with their values, and the flow's guards say the same.
/// Where nothing is inexact, no other accesses are possible.
#[test]
fn a_protocol_and_its_flow_follow_the_thread() {
    let situations = [("exact", 15), ("inexact", 30), ("nested", 1), ("ends", 55), ("cut off", 15), ("wraps", 10)];
    for_all(2500, (loops(), [arguments(), arguments()]), &situations, |(loops, launches), coverage| {
        let inferred = Inferred::of(&loops.program);
        let (protocol, flow, is_exact) = (&inferred.protocol, &inferred.flow, inferred.class(None) == "CIDI");
        for arguments in launches {
            let mut earlier = arguments.valuation(&inferred, 0);
            for tid in [0, THREADS - 1] {
                let (trace, mut valuation) = (loops.run(arguments, tid), arguments.valuation(&inferred, tid));
                valuation.share_with(&earlier);
                let run = match follow(protocol, &mut valuation, &trace.events, trace.is_complete) {
                    Err(Failure::TooLong) => continue,
                    outcome => outcome.map_err(|failure| fail(arguments, tid, failure))?,
                };
                let open = check_flow(protocol, flow, &mut valuation, &run).map_err(|why| fail(arguments, tid, why))?;
                prop_assert!(!is_exact || open == 0, "CIDI, and the launch does not determine the events");
                earlier = valuation;
                coverage.note(if is_exact { "exact" } else { "inexact" }, true);
                coverage.note(if trace.is_complete { "ends" } else { "cut off" }, true);
                coverage.note("nested", run.events.iter().any(|event| event.instance.iteration.len() > 1));
                coverage.note("wraps", trace.wraps);
            }
        }
        Ok(())
    });
}

/// The solver assumes that arithmetic does not overflow, so a closed form must not overflow where its loop does not.
#[test]
fn the_solver_refutes_no_access_that_is_made() {
    let case = (loops(), arguments(), 0..THREADS, any::<[prop::sample::Index; 3]>());
    for_all(400, case, &[("in a later iteration", 15), ("wraps", 5)], |(loops, arguments, tid, samples), coverage| {
        let (inferred, trace) = (Inferred::of(&loops.program), loops.run(arguments, tid));
        let run =
            follow(&inferred.protocol, &mut arguments.valuation(&inferred, tid), &trace.events, trace.is_complete);
        let Some(run) = run.ok().filter(|run| !run.events.is_empty()) else { return Ok(()) };
        for event in samples.map(|sample| sample.get(&run.events)) {
            let is_possible = may_happen(&inferred, arguments, tid, event);
            prop_assert!(is_possible, "refuted: {event:?}");
            coverage.note("in a later iteration", !event.instance.iteration.is_empty());
        }
        coverage.note("wraps", trace.wraps);
        Ok(())
    });
}

/// Whether the store of a counting loop can happen in the fifth iteration, and with which class.
fn fifth_store(loops: &Loops, n: i64, value: u64) -> (bool, &'static str) {
    let (inferred, instance) = (Inferred::of(&loops.program), Instance { site: 3, iteration: vec![(2, 4)] });
    let store = Event { instance, action: Action::Write('P'), offset: 0, value };
    (may_happen(&inferred, Arguments([n, 0, 0]), 0, &store), inferred.class(None))
}

#[test]
fn a_size_that_went_below_zero_counts_down_from_far_away() {
    let down = Loops::counting(Type::U64, |i, n| {
        [binary(Op::Sub, n, int(1)), binary(Op::Lt, int(0), i.clone()), binary(Op::Sub, i, int(1))]
    });
    assert_eq!(fifth_store(&down, 0, u64::MAX - 4), (true, "CIDI"));
    assert_eq!(fifth_store(&down, 3, u64::MAX - 1), (false, "CIDI"));
}

#[test]
fn a_loop_up_to_the_greatest_size_runs() {
    let up =
        Loops::counting(Type::U64, |i, _| [int(0), binary(Op::Lt, i.clone(), int(-1)), binary(Op::Add, i, int(1))]);
    assert_eq!(fifth_store(&up, 0, 4), (true, "CIDI"));
}

#[test]
fn a_loop_that_ends_by_wrapping_to_its_bound_is_not_exact() {
    let down = Loops::counting(Type::U32, |i, n| {
        [n, binary(Op::Lt, i.clone(), convert(Type::U32, int(-1))), binary(Op::Sub, i, int(1))]
    });
    assert_eq!(fifth_store(&down, 9, 5), (true, "CDDI"));
}

#[test]
fn a_doubling_loop_that_never_starts_ends() {
    let up = Loops::counting(Type::I32, |i, n| [n, binary(Op::Lt, i.clone(), int(0)), binary(Op::Mul, i, int(2))]);
    let (inferred, arguments) = (Inferred::of(&up.program), Arguments([0; 3]));
    let run = follow(&inferred.protocol, &mut arguments.valuation(&inferred, 0), &[], true);
    assert_eq!(run.map(|run| run.is_complete), Ok(true));
}

fn may_happen(Inferred { protocol, flow, .. }: &Inferred, arguments: Arguments, tid: usize, made: &Event) -> bool {
    let mut terms = protocol.terms.clone();
    let params = protocol.params.iter().filter_map(|param| Some((param.value, arguments.named(&param.name)? as u64)));
    let launch: Vec<(Term, u64)> = params.chain([(protocol.launch.thread_idx[0], tid as u64)]).collect();
    let count_in =
        |site| made.instance.iteration.iter().find(|&&(other, _)| other == site).map_or(0, |&(_, count)| count);
    solver::with_ladder(None, |ladder| {
        flow.accesses().filter(|(_, access)| access.span.line == made.instance.site).any(|(id, access)| {
            let event = &flow.events[id];
            let counters = event.loops.iter().map(|&id| (flow.loops[id].counter, count_in(flow.loops[id].span.line)));
            let stored = access.parts.iter().map(|part| (part.value, made.value));
            let mut conditions = event.guard.conditions().to_vec();
            for (term, value) in
                counters.chain(stored).chain([(access.offset, made.offset as u64)]).chain(launch.clone())
            {
                let constant = terms.constant(terms.ty(term), value);
                conditions.push(terms.equal(term, constant));
            }
            let passed = flow.facts.iter().filter(|fact| fact.before <= id && event.loops.starts_with(&fact.loops));
            conditions
                .extend(passed.filter(|fact| matches!(fact.kind, FactKind::Definition(_))).map(|fact| fact.holds));
            !ladder.refutes(&terms, &conditions)
        })
    })
}
