//! The barriers that lie between two meeting events.
//!
//! A stretch of whole iterations is explored in the iteration next to each event. That is enough for a proof wherever
//! each iteration has a barrier; the rest of the stretch is listed as unexplored, which an alarm has to account for.

use super::{EventId, Flow, Level, LoopId, Meeting, Order};
use crate::{Term, Terms};
use jaminan::{Op, Type};
use std::ops::Range;

/// Values for the counters of nested loops, outermost first.
pub type Iteration = Vec<Term>;

#[derive(Debug, Default)]
pub struct Between {
    pub barriers: Vec<Instance>,
    pub unexplored: Vec<Unexplored>,
    /// Iterations that the second thread has finished on its way.
    pub passed: Vec<Passed>,
}

/// One execution of a barrier.
#[derive(Debug)]
pub struct Instance {
    pub event: EventId,
    pub iteration: Iteration,
    /// The condition on which it lies between the two.
    pub when: Term,
    /// It is in the iteration of this loop that follows the first event's, so a thread gets there by going on from that.
    pub follows: Option<(LoopId, Iteration)>,
}

/// Iterations of a loop, of which the earliest is given.
#[derive(Debug)]
pub struct Unexplored {
    pub repetition: LoopId,
    pub iteration: Iteration,
    pub when: Term,
}

#[derive(Debug)]
pub struct Passed {
    pub repetition: LoopId,
    pub iteration: Iteration,
    pub when: Term,
}

impl Flow {
    /// `at` gives each thread's iteration, in agreement with the meeting's order.
    pub fn between(&self, terms: &mut Terms, level: Level, meeting: Meeting, at: [&[Term]; 2]) -> Between {
        let mut search = Search { flow: self, terms, level, found: Between::default() };
        let [first, second] = meeting.events;
        match meeting.order {
            Order::Same { depth } => {
                // Loops with no barrier may be shared beyond `depth`; there is nothing to find in them.
                let (from, to) = (search.leave(first, at[0], depth), search.enter(second, at[1], depth));
                search.stretch(from..to, &at[0][..depth], Term::TRUE, None);
            }
            Order::Next { depth } | Order::Beyond { depth } => {
                let id = self.events[first].loops[depth];
                let (events, own) = (self.loops[id].events.clone(), &at[0][..=depth]);
                let (from, to) = (search.leave(first, at[0], depth + 1), search.enter(second, at[1], depth + 1));
                search.stretch(from..events.end, own, Term::TRUE, None);
                search.stretch(events.start..to, &at[1][..=depth], Term::TRUE, None);
                search.pass(id, own.to_vec(), Term::TRUE);
                if let Order::Beyond { .. } = meeting.order {
                    let (next, later) = (search.shifted(own, 1), search.shifted(own, 2));
                    search.stretch(events, &next, Term::TRUE, None);
                    search.pass(id, next, Term::TRUE);
                    let when = search.terms.compare(Op::Lt, later[depth], at[1][depth]);
                    search.found.unexplored.push(Unexplored { repetition: id, iteration: later, when });
                }
            }
        }
        search.found
    }

    pub fn barriers_in(&self, events: Range<EventId>, level: Level) -> impl Iterator<Item = EventId> {
        events.filter(move |&id| self.events[id].sync().is_some_and(|sync| level.is_ordered_by(sync.kind)))
    }
}

struct Search<'a> {
    flow: &'a Flow,
    terms: &'a mut Terms,
    level: Level,
    found: Between,
}

impl Search<'_> {
    fn shifted(&mut self, iteration: &[Term], by: i128) -> Iteration {
        let mut shifted = iteration.to_vec();
        if let Some(innermost) = shifted.last_mut() {
            *innermost = self.terms.with_number(Op::Add, *innermost, by);
        }
        shifted
    }

    fn pass(&mut self, repetition: LoopId, iteration: Iteration, when: Term) {
        self.found.passed.push(Passed { repetition, iteration, when });
    }

    fn holds_barrier(&self, id: LoopId) -> bool {
        self.flow.barriers_in(self.flow.loops[id].events.clone(), self.level).next().is_some()
    }

    /// Follows a thread out of its loops until `depth` remain, and gives the first event after them.
    fn leave(&mut self, event: EventId, at: &[Term], depth: usize) -> EventId {
        let mut from = event + 1;
        for (level, &id) in self.flow.events[event].loops.iter().enumerate().skip(depth).rev() {
            let (events, own) = (self.flow.loops[id].events.clone(), &at[..=level]);
            if self.holds_barrier(id) {
                let (next, later) = (self.shifted(own, 1), self.shifted(own, 2));
                self.stretch(from..events.end, own, Term::TRUE, None);
                self.stretch(events.clone(), &next, Term::TRUE, Some((id, own)));
                self.found.unexplored.push(Unexplored { repetition: id, iteration: later, when: Term::TRUE });
            }
            from = events.end;
        }
        from
    }

    /// Follows a thread back out of its loops until `depth` remain, and gives the first event in them.
    fn enter(&mut self, event: EventId, at: &[Term], depth: usize) -> EventId {
        let mut to = event;
        for (level, &id) in self.flow.events[event].loops.iter().enumerate().skip(depth).rev() {
            let (events, own) = (self.flow.loops[id].events.clone(), &at[..=level]);
            if self.holds_barrier(id) {
                let [repeated, twice] = [0, 1].map(|count| {
                    let count = self.terms.int(Type::I32, count);
                    self.terms.compare(Op::Lt, count, own[level])
                });
                let (previous, first) =
                    (self.shifted(own, -1), [&at[..level], &[self.terms.int(Type::I32, 0)]].concat());
                self.stretch(events.start..to, own, Term::TRUE, None);
                self.stretch(events.clone(), &previous, repeated, None);
                self.pass(id, previous, repeated);
                self.found.unexplored.push(Unexplored { repetition: id, iteration: first, when: twice });
            }
            to = events.start;
        }
        to
    }

    /// The barriers among `events`, in one iteration of the loops around them and the first of the loops among them.
    fn stretch(&mut self, events: Range<EventId>, outer: &[Term], when: Term, follows: Option<(LoopId, &[Term])>) {
        let [zero, one] = [0, 1].map(|number| self.terms.int(Type::I32, number));
        let mut entered: Vec<LoopId> = Vec::new();
        for event in self.flow.barriers_in(events, self.level) {
            let mut iteration = outer.to_vec();
            for &id in &self.flow.events[event].loops[outer.len()..] {
                if !entered.contains(&id) {
                    entered.push(id);
                    let iteration = [&iteration[..], &[one]].concat();
                    self.found.unexplored.push(Unexplored { repetition: id, iteration, when });
                }
                iteration.push(zero);
            }
            let follows = follows.map(|(id, own)| (id, own.to_vec()));
            self.found.barriers.push(Instance { event, iteration, when, follows });
        }
    }
}
