//! Bounds: can one thread leave an array whose size is known, or break a claim?

use super::alarm::{Outcome, Query};
use super::{Defect, Finding, Prover, gave_up};
use jaminan::{Gap, GapKind, Op, Span};
use protocol::phases::{EventId, Level, What};
use protocol::{ClaimKind, Side, Term};
use std::collections::BTreeMap;

/// What a launch may spend on a proof, in the ladder's units; and once it has none.
const WORK_FOR_A_PROOF: u64 = 50_000_000;
const WORK_WITHOUT_A_PROOF: u64 = 2_000_000;

/// A question about one thread at one event.
pub(super) struct Lone {
    pub event: EventId,
    /// With the event's place, what an alarm is reported once for.
    pub subject: String,
    /// Ends "the solver could not decide whether".
    pub question: String,
}

impl Prover<'_> {
    pub(super) fn find_bounds(&mut self) {
        if !self.questions.bounds {
            return;
        }
        let lone = |(event, at): (EventId, &protocol::phases::Event)| {
            let (subject, question) = match &at.what {
                What::Access(access) => (&self.protocol.array(access.array).name, "this access stays inside"),
                What::Claim(claim) => match claim.kind {
                    ClaimKind::LocalRead | ClaimKind::LocalWrite => (&claim.subject, "this access stays inside"),
                    ClaimKind::Aligned(_) => (&claim.subject, "this vector is aligned in"),
                    ClaimKind::Wrapped => return None,
                    ClaimKind::AtMost(_) => (&claim.subject, "this launch keeps the limit on"),
                },
                What::Sync(_) | What::Gap(_) => return None,
            };
            let question = format!("{question} `{subject}`");
            Some((Lone { event, subject: question.clone(), question }, ()))
        };
        let all = self.flow.events.iter().enumerate().filter_map(lone).collect();
        self.findings.bounds_gaps = self.ask_each(all, |prover, event, ()| prover.stray(event));
    }

    /// Adds the alarms, and returns what stayed undecided.
    pub(super) fn ask_each<T>(
        &mut self,
        mut all: Vec<(Lone, T)>,
        ask: impl Fn(&mut Self, EventId, T) -> Outcome,
    ) -> Vec<Gap> {
        let is_exact = |prover: &Self, event| prover.analysis.of_event(prover.flow, event) == Default::default();
        all.retain(|(lone, _)| self.is_in_focus(lone.event));
        all.sort_by_cached_key(|(lone, _)| !is_exact(self, lone.event));
        let mut found: BTreeMap<(Span, String), Finding> = BTreeMap::new();
        let mut undecided: BTreeMap<(Span, String), Gap> = BTreeMap::new();
        let [for_a_proof, without_a_proof] = self.allowances([WORK_FOR_A_PROOF, WORK_WITHOUT_A_PROOF]);
        let allowance = if self.questions.is_past_proof { without_a_proof } else { for_a_proof };
        let (mut work_limit, mut stop) = (self.ladder.work() + allowance, None);
        for (Lone { event, subject, question }, detail) in all {
            let place = (self.flow.events[event].span(), subject);
            let may_improve = |best: &Finding| !best.doubts.is_empty() && is_exact(self, event);
            if !found.get(&place).map_or(!undecided.contains_key(&place), may_improve) {
                continue;
            }
            if self.is_spent(work_limit) {
                let detail = "the work allowed for one launch was spent before this access was checked";
                stop = Some(Gap::new(GapKind::Limit, place.0, detail));
                break;
            }
            let outcome = ask(self, event, detail);
            work_limit = self.limit_after(&outcome, work_limit, without_a_proof);
            match outcome {
                Outcome::Safe => {}
                Outcome::GaveUp(reason) => {
                    let gap = gave_up(reason, place.0, &format!("whether {question}"));
                    undecided.insert(place, gap);
                }
                Outcome::Found(finding) if finding.doubts.is_empty() => drop(found.insert(place, *finding)),
                Outcome::Found(finding) => drop(found.entry(place).or_insert(*finding)),
            }
        }
        undecided.retain(|place, _| !found.contains_key(place));
        self.findings.alarms.extend(found.into_values());
        undecided.into_values().chain(stop).collect()
    }

    /// That a thread of the launch executes the event.
    pub(super) fn lone_query(&mut self, defect: Defect, event: EventId) -> Query {
        let iteration = self.own_iteration(event, Side::First);
        let conditions = [self.one_thread(), self.reaching(event, Level::Block, Side::First, &iteration)].concat();
        Query { conditions, ..Query::new(defect, Level::Block, [event; 2], [iteration.clone(), iteration]) }
    }

    fn stray(&mut self, event: EventId) -> Outcome {
        let (holds, measure, sizes) = match &self.flow.events[event].what {
            What::Access(access) => {
                let Some(extent) = self.protocol.extent(access.array) else { return Outcome::Safe };
                let terms = self.terms();
                let inside = protocol::is_inside(terms, access.offset, access.bytes, extent);
                // The allocation or the launch fails, and both are assumed to succeed.
                let is_negative = terms.compare(Op::Lt, extent[1], extent[0]);
                (terms.or(inside, is_negative), extent[1], extent.into())
            }
            // Alignment is checked only where the offset is known.
            What::Claim(claim)
                if matches!(claim.kind, ClaimKind::Aligned(_)) && !self.analysis.is_exact(claim.value) =>
            {
                return Outcome::Safe;
            }
            What::Claim(claim) => (claim.holds, claim.value, Vec::new()),
            What::Sync(_) | What::Gap(_) => return Outcome::Safe,
        };
        if holds == Term::TRUE {
            return Outcome::Safe;
        }
        let mut query = self.lone_query(Defect::Bounds, event);
        let [holds, measure] = [holds, measure].map(|term| self.seen_in(&query, Side::First, term));
        query.conditions.push(self.terms().not(holds));
        if self.stores_refute(&query, &[Side::First]) {
            return Outcome::Safe;
        }
        query.measure = Some(measure);
        let sizes: Vec<Term> = sizes.into_iter().filter(|&size| self.protocol.terms.number(size).is_none()).collect();
        query.doubts = self.analysis.blame(self.protocol, self.flow, &sizes, self.flow.events[event].span());
        self.resolve(query)
    }
}
