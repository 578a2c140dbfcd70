//! The condition that no barrier orders two meeting events.

use super::Prover;
use super::alarm::Query;
use super::threads::View;
use jaminan::WARP_SIZE;
use protocol::phases::{Between, EventId, Instance, Level, Meeting, Unexplored};
use protocol::{Doubt, Side, SyncKind, Term, names_lane};
use rustc_hash::FxHashSet;

const ONE_SIDED: &str = "a barrier that only one of the two threads executes, or that may lie between them";

impl Prover<'_> {
    /// Adds the condition to the query; `None` if a barrier plainly parts the two.
    pub(super) fn assume_unordered(&mut self, query: &mut Query, meeting: Meeting) -> Option<Between> {
        let (flow, level) = (self.flow, query.level);
        let between = flow.between(self.terms(), level, meeting, [&query.at[0], &query.at[1]]);
        for passed in &between.passed {
            let (loops, iteration) =
                (&flow.events[meeting.events[1]].loops[..passed.iteration.len()], &passed.iteration);
            let view = View { level, side: Side::Second, loops, iteration };
            for went_on in self.path_seen(&flow.loops[passed.repetition].again, view) {
                query.conditions.push(self.terms().implies(passed.when, went_on));
            }
        }
        let known: FxHashSet<Term> = query.conditions.iter().copied().collect();
        for instance in &between.barriers {
            let [first, second] = Side::BOTH.map(|side| {
                let mut conditions = self.executing(instance, level, side);
                conditions.retain(|condition| !known.contains(condition));
                self.terms().all(conditions)
            });
            let orders = match self.kind_of(instance.event) {
                SyncKind::Barrier(_) if self.findings.uniform.contains(&instance.event) => {
                    self.terms().or(first, second)
                }
                SyncKind::Barrier(_) => self.terms().and(first, second),
                _ if self.warp_barriers_are_out_of_step() => continue,
                _ => {
                    let [forth, back] = self.named_by_each(instance);
                    self.terms().all([first, second, forth, back])
                }
            };
            let orders = self.terms().and(instance.when, orders);
            query.conditions.push(Some(self.terms().not(orders)).filter(|&quiet| quiet != Term::FALSE)?);
        }
        Some(between)
    }

    /// Adds what a certain alarm needs: that neither thread executes any barrier between the two events.
    pub(super) fn demand_no_barrier(&mut self, query: &mut Query, between: &Between) {
        let level = query.level;
        self.doubt_earlier_barriers(query);
        let is_warp = |prover: &Self, event| prover.kind_of(event).mask().is_some();
        let warp_barriers = between.barriers.iter().filter(|instance| is_warp(self, instance.event)).count();
        for instance in &between.barriers {
            let mut executes = Side::BOTH.map(|side| {
                let conditions = self.executing(instance, level, side);
                self.terms().all(conditions)
            });
            if is_warp(self, instance.event) {
                // Two of them could order the threads by way of a third.
                let same_warp = self.warp_mates(WARP_SIZE).0;
                let named = if warp_barriers == 1 { self.named_by_each(instance) } else { [same_warp; 2] };
                executes = [0, 1].map(|side| self.terms().and(executes[side], named[side]));
            }
            let either = self.terms().any(executes);
            self.demand_absent(query, instance.event, instance.when, either);
        }
        for unexplored in &between.unexplored {
            for event in self.flow.barriers_in(self.flow.loops[unexplored.repetition].events.clone(), level) {
                let executes = Side::BOTH.map(|side| self.may_execute(event, unexplored, level, side));
                let mut either = self.terms().any(executes);
                if is_warp(self, event) {
                    let same_warp = self.warp_mates(WARP_SIZE).0;
                    either = self.terms().and(either, same_warp);
                }
                self.demand_absent(query, event, unexplored.when, either);
            }
        }
    }

    /// A thread that is past a barrier is in a later phase than one that took a branch around it, to its exit.
    fn doubt_earlier_barriers(&mut self, query: &mut Query) {
        let (flow, [a, b]) = (self.flow, query.events);
        for barrier in flow.barriers_in(0..a.max(b), query.level) {
            if self.findings.uniform.contains(&barrier) || self.kind_of(barrier).mask().is_some() {
                continue;
            }
            let (follows, repeats) = flow.downstream(barrier);
            let is_past = |event| follows[event] || flow.common_loops(barrier, event).iter().any(|&id| repeats[id]);
            let avoids = |event: EventId| barrier < event && !follows[event];
            if is_past(a) && avoids(b) || is_past(b) && avoids(a) {
                query.doubts.insert(Doubt { span: flow.events[barrier].span(), cause: ONE_SIDED.to_owned() });
            }
        }
    }

    fn demand_absent(&mut self, query: &mut Query, barrier: EventId, when: Term, executed: Term) {
        let in_the_way = self.terms().and(when, executed);
        if in_the_way != Term::FALSE {
            let doubt = Doubt { span: self.flow.events[barrier].span(), cause: ONE_SIDED.to_owned() };
            query.demands.push((self.terms().not(in_the_way), doubt));
            query.doubts.extend(self.analysis.blame_event(self.protocol, self.flow, barrier));
        }
    }

    pub(super) fn kind_of(&self, barrier: EventId) -> SyncKind {
        self.flow.events[barrier].sync().expect("the event is a barrier").kind
    }

    /// Warp barriers pair by count, not by site, so one that is skipped puts all the later ones out of step.
    fn warp_barriers_are_out_of_step(&self) -> bool {
        self.unordering.iter().any(|&event| matches!(self.kind_of(event), SyncKind::WarpBarrier { .. }))
    }

    fn executing(&mut self, instance: &Instance, level: Level, side: Side) -> Vec<Term> {
        let (flow, view) = (self.flow, self.view(instance.event, level, side, &instance.iteration));
        let guard = &flow.events[instance.event].guard;
        let Some((id, previous)) = &instance.follows else { return self.path_seen(guard, view) };
        let inside = guard.beyond(self.terms(), &flow.loops[*id].head);
        let mut conditions = self.path_seen(&flow.loops[*id].again, View { iteration: previous, ..view });
        let inside = self.seen(inside, view);
        conditions.extend(self.protocol.terms.conjuncts(inside));
        conditions
    }

    /// Follows from executing the barrier in any of the iterations.
    fn may_execute(&mut self, barrier: EventId, unexplored: &Unexplored, level: Level, side: Side) -> Term {
        let (flow, view) = (self.flow, self.view(barrier, level, side, &unexplored.iteration));
        let event = &flow.events[barrier];
        let counters: Vec<Term> =
            event.loops[unexplored.iteration.len() - 1..].iter().map(|&id| flow.loops[id].counter).collect();
        let mut conditions = self.path_seen(&flow.loops[unexplored.repetition].head, view);
        for &condition in event.guard.conditions() {
            if !self.protocol.terms.subterms([condition]).iter().any(|part| counters.contains(part)) {
                conditions.push(self.seen(condition, view));
            }
        }
        self.terms().all(conditions)
    }

    /// For each thread, that its mask at a warp barrier names the other.
    fn named_by_each(&mut self, instance: &Instance) -> [Term; 2] {
        Side::BOTH.map(|side| self.names_the_other(instance.event, side, &instance.iteration))
    }

    pub(super) fn names_the_other(&mut self, barrier: EventId, side: Side, iteration: &[Term]) -> Term {
        let Some(mask) = self.kind_of(barrier).mask() else { return Term::TRUE };
        let mask = self.seen(mask, self.view(barrier, Level::Block, side, iteration));
        let (same_warp, lanes) = self.warp_mates(WARP_SIZE);
        let named = names_lane(self.terms(), mask, lanes[1 - side as usize]);
        self.terms().and(same_warp, named)
    }
}
