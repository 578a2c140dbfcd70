//! Loops. The body is run once for a generic iteration `k`, with a placeholder for each value that the loop changes.
//! The placeholders are then solved for `k`, and the steps and exits rewritten. A short loop is unrolled instead where
//! that is more precise.

mod carried;
mod closed_form;
mod flights;
mod inputs;
mod trips;

pub(super) use closed_form::difference;

use super::state::State;
use super::stmt::Departures;
use super::{Frame, Run};
use crate::{Loop, Step, Substitution, Symbol, SyncKind, Term};
use carried::{Carried, Recurrence};
use closed_form::{Occurrence, Solution};
use flights::Tracers;
use jaminan::{GapKind, Span, Stmt};
use rustc_hash::FxHashMap;
use trips::Trips;

const MAX_UNROLLED_ITERATIONS: usize = 33;
const MAX_UNROLLED_STATEMENTS: usize = 30_000;

#[derive(Default)]
pub(super) struct Memory {
    /// What each loop was last found to change, by the address of its body, so that nesting is not exponential.
    carried: FxHashMap<usize, Carried>,
    /// Accesses so far to integers or pointers in local memory, at offsets that are not constant.
    pub indexed_locals: usize,
}

/// What had happened before a loop, to undo a trial of its body.
#[derive(Clone, Copy)]
struct Mark {
    departures: Departures,
    launches: usize,
}

/// One run of a loop's body, over placeholders.
struct Iteration {
    counter: Term,
    steps: Vec<Step>,
    recurrences: Vec<Recurrence>,
    /// Whether the thread goes on to the next iteration.
    again: Term,
    statements: usize,
    indexes_locals: bool,
    tracers: Tracers,
    /// The asynchronous copies and tracers that the iteration hands to the next.
    left_in_flight: Vec<super::transfer::InFlight>,
}

impl<'a> Run<'a> {
    /// A loop is left only by exits, so no state comes out of it.
    pub(super) fn repeat(&mut self, frame: &mut Frame<'a>, body: &'a [Stmt], entry: State, out: &mut Vec<Step>) {
        let (span, before) = (self.span, Mark { departures: self.departures(), launches: self.launches().len() });
        let iteration = self.generic_iteration(frame, body, &entry, before);
        self.span = span;
        let solution = self.solve(&iteration);
        match self.iterations_to_unroll(&iteration, &solution) {
            Some(count) => {
                self.go_back_to(before);
                let mut state = Some(entry);
                for _ in 0..count {
                    state = state.and_then(|state| self.body(frame, body, state, out));
                }
                if let Some(state) = state {
                    self.repeat(frame, body, state, out);
                }
            }
            None => self.summarize(iteration, solution, &entry, before, span, out),
        }
    }

    fn launches(&self) -> &[super::host::Launch] {
        self.host.as_ref().map_or(&[], |host| &host.launches)
    }

    fn go_back_to(&mut self, before: Mark) {
        self.leaving.truncate(before.departures.leaving);
        self.halts = before.departures.halts;
        if let Some(host) = &mut self.host {
            host.launches.truncate(before.launches);
        }
    }

    /// Runs the body until nothing changes in it that has no placeholder.
    fn generic_iteration(&mut self, frame: &mut Frame<'a>, body: &'a [Stmt], entry: &State, before: Mark) -> Iteration {
        let key = body.as_ptr() as usize;
        let mut carried = self.loops.carried.remove(&key).unwrap_or_else(|| Carried::assigned_in(body));
        let temporaries = self.declared_in(frame, body);
        let mut tracers = if entry.in_flight.is_empty() { Tracers::default() } else { self.tracers() };
        loop {
            let symbol = Symbol::counter("k").at(self.span);
            let counter = self.terms().variable(symbol);
            let (statements, indexed_locals) = (self.statements, self.loops.indexed_locals);
            let (mut head, placeholders) = self.with_placeholders(frame, entry, &carried, &temporaries);
            head.in_flight = tracers.all();
            let mut steps = Vec::new();
            self.counters.push(counter);
            let back = self.body(frame, body, head.clone(), &mut steps);
            let mut grew = back.as_ref().is_some_and(|back| self.note_changes(&mut carried, &head, back, &temporaries));
            if tracers.is_empty() && back.as_ref().is_some_and(|back| !back.in_flight.is_empty()) {
                (tracers, grew) = (self.tracers(), true);
            }
            let recurrences = if grew { Vec::new() } else { self.recurrences(placeholders, &head, back.as_ref()) };
            self.counters.pop();
            if grew {
                self.go_back_to(before);
                continue;
            }
            self.loops.carried.insert(key, carried);
            let again = back.as_ref().map_or(Term::FALSE, |back| back.path.beyond(self.terms(), &entry.path));
            let left_in_flight = back.map(|back| back.in_flight).unwrap_or_default();
            let (statements, indexes_locals) =
                (self.statements - statements, self.loops.indexed_locals > indexed_locals);
            return Iteration {
                counter,
                steps,
                recurrences,
                again,
                statements,
                indexes_locals,
                tracers,
                left_in_flight,
            };
        }
    }

    fn iterations_to_unroll(&mut self, iteration: &Iteration, solution: &Solution) -> Option<usize> {
        let mut exchanges = false;
        Step::walk(&iteration.steps, &mut |step| {
            exchanges |= matches!(step, Step::Sync(sync) if matches!(sync.kind, SyncKind::Exchange { .. }));
        });
        let most = MAX_UNROLLED_ITERATIONS.min(MAX_UNROLLED_STATEMENTS / iteration.statements.max(1));
        let helps =
            solution.has_irregular_control || iteration.indexes_locals || exchanges && iteration.statements < 400;
        let once = iteration.again == Term::FALSE;
        if once || !helps || self.effort() > 25 {
            return None;
        }
        trips::count_by_running(self.terms(), iteration.again, &iteration.recurrences, most)
    }

    fn summarize(
        &mut self,
        iteration: Iteration,
        solution: Solution,
        entry: &State,
        before: Mark,
        span: Span,
        out: &mut Vec<Step>,
    ) {
        let Iteration { counter, mut steps, recurrences, again, tracers, mut left_in_flight, .. } = iteration;
        let mut solved = solution.substitution;
        Step::edit_terms(&mut steps, &mut |term| *term = solved.apply(&mut self.protocol.terms, *term));
        let terms = &mut self.protocol.terms;
        let wide = recurrences.iter().map(|it| it.current).filter(|&it| terms.ty(it).bits() == 64);
        let (tests_wide, again) = (Occurrence::of(wide).is_in(terms, again), solved.apply(terms, again));
        let Trips { reached, last, ends, definition, is_too_long } = self.trips(counter, again);
        // A test folds away if no value of the counter fails it.
        let is_too_long = is_too_long || tests_wide && again == Term::TRUE;
        out.extend(is_too_long.then(|| self.gap(GapKind::Unsupported, "a loop of 2^31 or more iterations")));

        if let Some(host) = &mut self.host {
            for launch in &mut host.launches[before.launches..] {
                launch.map(|term| solved.apply(&mut self.protocol.terms, term));
                launch.conditions.push(reached);
            }
        }
        let mut at_last = Substitution::new([(counter, last)]);
        left_in_flight.iter_mut().for_each(|copy| copy.map_terms(&mut |term| solved.apply(self.terms(), term)));
        let arrivals = self.arrivals(&tracers, counter, &entry.in_flight, &left_in_flight);
        if !tracers.is_empty() {
            tracers.replace(&mut steps, &arrivals);
        }
        for (label, mut state) in self.leaving.split_off(before.departures.leaving) {
            let terms = &mut self.protocol.terms;
            let exit = state.path.beyond(terms, &entry.path);
            let mut finish = |term| {
                let generic = solved.apply(terms, term);
                at_last.apply(terms, generic)
            };
            state.map_values(&mut finish);
            state.in_flight = tracers.resolve(&state.in_flight, &arrivals);
            state.in_flight.iter_mut().for_each(|copy| copy.map_terms(&mut finish));
            let exit = finish(exit);
            state.path = entry.path.and(terms, exit).unwrap_or_else(|| entry.path.never());
            self.leaving.push((label, state));
        }
        if ends == Term::TRUE && self.protocol.terms.number(last) == Some(0) {
            Step::edit_terms(&mut steps, &mut |term| *term = at_last.apply(&mut self.protocol.terms, *term));
            return out.append(&mut steps);
        }
        out.push(Step::Loop(Loop { counter, reached, last, ends, definition, body: steps, span }));
    }
}
