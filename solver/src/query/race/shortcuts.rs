//! Cheaper ways to the same proofs: by strides alone, with fewer conditions, and on two cores.
//!
//! Conditions that do not bear on the addresses can drown a simple proof, and keep pairs with equal addresses from
//! sharing one.

use crate::ladder::Strided;
use crate::query::Prover;
use crate::query::alarm::{Outcome, Query};
use protocol::phases::{Level, Meeting};
use protocol::{ArrayId, Term};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// A pair is hard if it costs more, in the ladder's units.
const WORK_OF_A_HARD_PAIR: u64 = 300_000;
/// Where so much has not settled the addresses, the whole query is settled soon or not at all.
const WORK_OF_A_LOST_CAUSE: u64 = 1_200_000;

/// An array with fewer accesses has few pairs anyway.
const ACCESSES_FOR_STRIDES: usize = 16;

/// When a pair is asked about with only the conditions on its addresses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Focus {
    /// Before the whole query; `true` if that has settled the latest pair.
    First(bool),
    /// Once it has been hard and in vain: only after a whole query that was hard too.
    Last,
    /// Not at all: that has been in vain too, and there will be no proof.
    Never,
}

impl Prover<'_> {
    /// By event, for the arrays that are written and have many accesses.
    pub(super) fn strides(&mut self) -> Vec<Option<Strided>> {
        let mut by_array: BTreeMap<ArrayId, Vec<_>> = BTreeMap::new();
        self.flow
            .accesses()
            .for_each(|(event, access)| by_array.entry(access.array).or_default().push((event, access)));
        by_array.retain(|_, all| all.len() >= ACCESSES_FOR_STRIDES && all.iter().any(|(_, it)| it.kind.writes()));
        let mut strides = vec![None; self.flow.events.len()];
        for (event, access) in by_array.into_values().flatten() {
            strides[event] = Some(self.ladder.strided(&self.protocol.terms, access.offset, access.bytes));
        }
        strides
    }

    pub(super) fn focused_race(&mut self, meeting: Meeting, level: Level, focus: &mut Focus) -> Outcome {
        let outcome = self.race_in_both_forms(meeting, level, focus);
        if matches!(outcome, Outcome::GaveUp(_)) && *focus == Focus::Last {
            *focus = Focus::Never;
        }
        outcome
    }

    fn race_in_both_forms(&mut self, meeting: Meeting, level: Level, focus: &mut Focus) -> Outcome {
        let Some((query, between)) = self.collision(meeting, level) else { return Outcome::Safe };
        let Some(conditions) = self.normalize(&query.conditions) else { return Outcome::Safe };
        if !self.questions.record && self.ladder.refutes_plainly(&self.protocol.terms, &conditions) {
            return Outcome::Safe;
        }
        let (about_addresses, before) = (self.about_addresses(&query, meeting), self.ladder.work());
        let was_hard = |prover: &Self| prover.ladder.work() - before > WORK_OF_A_HARD_PAIR;
        if let Focus::First(_) = focus {
            let is_safe = self.refutes(&about_addresses);
            *focus = if is_safe || !was_hard(self) { Focus::First(is_safe) } else { Focus::Last };
            let is_lost = self.ladder.work() - before > WORK_OF_A_LOST_CAUSE;
            return if is_safe { Outcome::Safe } else { self.frugally(is_lost, |it| it.race(query, between, meeting)) };
        }
        let outcome = self.race(query, between, meeting);
        let is_worth_it = matches!(outcome, Outcome::GaveUp(_)) || matches!(outcome, Outcome::Safe) && was_hard(self);
        if is_worth_it && *focus == Focus::Last && self.refutes(&about_addresses) {
            *focus = Focus::First(true);
            return Outcome::Safe;
        }
        outcome
    }

    /// Draws on what the search for races has refuted, in either form.
    pub(super) fn may_collide(&mut self, meeting: Meeting, level: Level, work_limit: u64) -> bool {
        let Some((query, _)) = self.collision(meeting, level) else { return false };
        let is_refuted = |prover: &mut Self, conditions: &[Term]| {
            prover.normalize(conditions).is_none_or(|it| prover.refuted.get(&it) == Some(&true))
        };
        if is_refuted(self, &query.conditions) {
            return false;
        }
        let about_addresses = self.about_addresses(&query, meeting);
        !is_refuted(self, &about_addresses) && (self.is_spent(work_limit) || !self.refutes(&query.conditions))
    }

    /// Remembers which of the collisions are refuted, each posed as the latest one was.
    pub(super) fn refute_together(&mut self, meetings: &[(Level, Meeting)], focus: Focus) {
        let query = |&(level, meeting): &(Level, Meeting)| {
            let (query, _) = self.collision(meeting, level)?;
            let is_focused = focus == Focus::First(true);
            let conditions = if is_focused { self.about_addresses(&query, meeting) } else { query.conditions };
            self.normalize(&conditions).filter(|conditions| !self.refuted.contains_key(conditions))
        };
        let queries: Vec<Vec<Term>> = meetings.iter().filter_map(query).collect();
        let verdicts = self.ladder.refutes_each(&self.protocol.terms, &queries, self.questions.has_second_core);
        self.refuted.extend(queries.into_iter().zip(verdicts).filter(|&(_, is_refuted)| is_refuted));
    }

    /// The conditions of a collision that mention only the launch and what the addresses do.
    fn about_addresses(&mut self, query: &Query, meeting: Meeting) -> Vec<Term> {
        let (launch, level) = (self.protocol.launch, query.level);
        let mut roots = vec![self.overlap(query, self.accesses(meeting))];
        let blocks = launch.block_idx.into_iter().chain(launch.grid_dim).filter(|_| level == Level::Grid);
        for term in launch.thread_idx.into_iter().chain(launch.block_dim).chain(blocks) {
            roots.extend(self.of_both(term, level));
        }
        roots.extend(query.at.iter().flatten());
        let terms = &self.protocol.terms;
        let relevant: FxHashSet<Term> = terms.subterms(roots).into_iter().collect();
        let is_relevant = |part: &Term| terms.head(*part).is_none() || relevant.contains(part);
        let mut conditions: Vec<Term> = query.conditions.iter().flat_map(|&all| terms.conjuncts(all)).collect();
        conditions.retain(|&condition| terms.subterms([condition]).iter().all(is_relevant));
        conditions
    }
}
