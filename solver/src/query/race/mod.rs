//! Races: can two threads touch overlapping bytes, one of them writing, with no barrier between?

mod shortcuts;
mod stored;

use super::alarm::{Outcome, Query};
use super::{Defect, Finding, Prover, gave_up};
use jaminan::{Gap, GapKind, Op, Span};
use protocol::phases::{Between, EventId, Level, Meeting, Order, meetings};
use protocol::{Access, AccessKind, ArrayId, Doubt, Side, Term};
use shortcuts::Focus;
use std::collections::{BTreeMap, BTreeSet};

/// What a launch may spend on a proof, in the ladder's units.
const WORK_FOR_A_PROOF: u64 = 100_000_000;
/// What it may still spend once one pair has kept it from a proof.
const WORK_WITHOUT_A_PROOF: u64 = 4_000_000;

/// What it may spend on showing that the reads it relied on race with nothing.
const WORK_TO_TRUST_READS: u64 = 10_000_000;
/// Once a launch's pairs have cost this much, and are all safe, the next so many are asked about together. Any sooner,
/// and the second solver's 22 MB would be a quarter of a small check's memory.
const WORK_BEFORE_BATCHES: u64 = 4_000_000;
const PAIRS_IN_A_BATCH: usize = 48;

/// What an alarm is reported once for.
type Places = (ArrayId, [Span; 2]);

impl<'a> Prover<'a> {
    pub(super) fn find_races(&mut self) {
        let mut found: BTreeMap<Places, Finding> = BTreeMap::new();
        // Blocks may plainly collide where the threads of one are hard to decide.
        let mut undecided: BTreeMap<(Places, Level), Gap> = BTreeMap::new();
        let levels = self.questions.race_levels.iter();
        let mut all: Vec<_> =
            levels.flat_map(|&level| self.meetings(level).into_iter().map(move |m| (level, m))).collect();
        all.retain(|(_, meeting)| meeting.events.iter().all(|&event| self.is_in_focus(event)));
        // The likeliest to be certain come first: exact ones, and of those a read against a write.
        all.sort_by_cached_key(|&(_, meeting)| {
            (!self.may_be_certain(meeting), self.accesses(meeting).iter().all(|access| access.kind.writes()))
        });
        let (mut stop, mut focus) = (None, Focus::First(false));
        let [for_a_proof, without_a_proof] = self.allowances([WORK_FOR_A_PROOF, WORK_WITHOUT_A_PROOF]);
        let allowance = if self.questions.is_past_proof { without_a_proof / 4 } else { for_a_proof };
        let mut work_limit = self.ladder.work() + allowance;
        // Inexact pairs come last and are soon decided, so they have an allowance of their own.
        let mut reserve = Some(allowance.min(without_a_proof) / 2).filter(|_| !self.questions.is_trial);
        let (batches_from, mut batched) = (self.ladder.work() + WORK_BEFORE_BATCHES, 0);
        for (position, &(level, meeting)) in all.iter().enumerate() {
            let is_going_well = found.is_empty() && undecided.is_empty() && !self.is_spent(work_limit);
            if is_going_well && position >= batched && self.ladder.work() > batches_from && !self.questions.record {
                batched = all.len().min(position + PAIRS_IN_A_BATCH);
                self.refute_together(&all[position..batched], focus);
            }
            let places = self.places(meeting);
            let may_improve = |best: &Finding| !best.doubts.is_empty() && self.may_be_certain(meeting);
            if !found.get(&places).map_or(!undecided.contains_key(&(places, level)), may_improve) {
                continue;
            }
            if self.is_spent(work_limit) {
                let detail = "the work allowed for one launch was spent before this access was checked";
                stop.get_or_insert(Gap::new(GapKind::Limit, places.1[0], detail));
                let Some(more) = reserve.take_if(|_| found.is_empty() && !self.may_be_certain(meeting)) else {
                    continue;
                };
                work_limit = self.ladder.work() + more;
            }
            let outcome = self.focused_race(meeting, level, &mut focus);
            work_limit = self.limit_after(&outcome, work_limit, without_a_proof);
            match outcome {
                Outcome::Safe => {}
                Outcome::GaveUp(reason) => {
                    let (name, line) = (&self.protocol.array(places.0).name, places.1[1].line);
                    let question = format!("whether this access to `{name}` races with the one at line {line}");
                    self.ladder.economize();
                    undecided.insert((places, level), gave_up(reason, places.1[0], &question));
                }
                Outcome::Found(finding) if finding.doubts.is_empty() => drop(found.insert(places, *finding)),
                Outcome::Found(finding) => drop(found.entry(places).or_insert(*finding)),
            }
        }
        let mut reported: BTreeSet<Places> = found.keys().copied().collect();
        undecided.retain(|&(places, _), _| reported.insert(places));
        self.findings.race_gaps.extend(undecided.into_values().chain(stop));
        self.findings.alarms.extend(found.into_values());
        for &barrier in self
            .unordering
            .iter()
            .filter(|&&barrier| self.flow.events[barrier].sync().is_some_and(|s| s.kind.orders_memory()))
        {
            let detail = "threads may not reach this barrier together";
            self.findings.race_gaps.push(Gap::new(GapKind::DivergentBarrier, self.flow.events[barrier].span(), detail));
        }
    }

    fn meetings(&mut self, level: Level) -> Vec<Meeting> {
        let two_threads = self.two_threads(level);
        if self.normalize(&two_threads).is_none() {
            return Vec::new();
        }
        let strides = self.strides();
        let may_touch = |a: EventId, b: EventId| strides[a].zip(strides[b]).is_none_or(|(a, b)| a.may_overlap(&b));
        meetings(self.protocol, self.flow, level, |barrier| self.findings.uniform.contains(&barrier), may_touch)
    }

    pub(super) fn accesses(&self, meeting: Meeting) -> [&'a Access; 2] {
        meeting.events.map(|event| self.flow.events[event].access().expect("only accesses meet"))
    }

    fn places(&self, meeting: Meeting) -> Places {
        let [a, b] = self.accesses(meeting);
        let array = if self.protocol.array(a.array).untraced { b.array } else { a.array };
        (array, [a.span.min(b.span), a.span.max(b.span)])
    }

    fn may_be_certain(&self, meeting: Meeting) -> bool {
        let [a, b] = self.accesses(meeting);
        let is_known = |access: &Access| access.parts.iter().any(|part| self.analysis.is_computable(part.value));
        let stores = (a.kind, b.kind) == (AccessKind::Write, AccessKind::Write);
        meeting.events.iter().all(|&event| self.analysis.of_event(self.flow, event) == Default::default())
            && (!stores || is_known(a) && is_known(b))
    }

    /// Makes the reads that were relied on, and that may race, arbitrary. Says whether there were any.
    pub(super) fn distrust_racing_reads(&mut self) -> bool {
        let (mut cleared, mut racing) = (BTreeSet::new(), BTreeSet::new());
        let (mut all, work_limit) = (None, self.ladder.work() + WORK_TO_TRUST_READS);
        loop {
            let doubted: BTreeSet<EventId> = &self.threads.reads_relied_on() - &cleared;
            if doubted.is_empty() {
                break;
            }
            let all = all.get_or_insert_with(|| [Level::Block, Level::Grid].map(|level| (level, self.meetings(level))));
            for (level, meeting) in all.iter().flat_map(|(level, all)| all.iter().map(|&meeting| (*level, meeting))) {
                let read = meeting.events.into_iter().find(|event| doubted.contains(event) && !racing.contains(event));
                if read.is_some() && self.may_collide(meeting, level, work_limit) {
                    racing.extend(read);
                }
            }
            cleared.extend(doubted);
        }
        self.threads.distrust(&racing);
        !racing.is_empty()
    }

    fn race(&mut self, mut query: Query, between: Between, meeting: Meeting) -> Outcome {
        self.assume_distinct_tickets(&mut query);
        if self.stores_refute(&query, &Side::BOTH) {
            return Outcome::Safe;
        }
        let [a, b] = self.accesses(meeting);
        let compares_values = (a.kind, b.kind) == (AccessKind::Write, AccessKind::Write) && a.array == b.array;
        if compares_values {
            // Values are large terms, and bring in reads that would have to be trusted.
            if self.refutes(&query.conditions) {
                return Outcome::Safe;
            }
            self.assume_values_differ(&mut query, meeting);
        }
        self.demand_no_barrier(&mut query, &between);
        for access in [a, b] {
            if self.protocol.array(access.array).untraced {
                query
                    .doubts
                    .insert(Doubt { span: access.span, cause: "a pointer that could not be traced".to_owned() });
            }
        }
        let outcome = self.resolve(query);
        self.findings.has_benign_writes |= compares_values && matches!(outcome, Outcome::Safe);
        outcome
    }

    /// The query whether the accesses overlap, unordered; `None` if they plainly do not.
    fn collision(&mut self, meeting: Meeting, level: Level) -> Option<(Query, Between)> {
        let (events, accesses) = (meeting.events, self.accesses(meeting));
        let (Order::Same { depth } | Order::Next { depth } | Order::Beyond { depth }) = meeting.order;
        let ahead = usize::from(meeting.order != Order::Same { depth });
        let first = self.iteration_sharing(events[0], Side::First, depth + ahead);
        let mut second = self.iteration_sharing(events[1], Side::Second, depth);
        let mut lead = Term::TRUE;
        match meeting.order {
            Order::Same { .. } => {}
            Order::Next { .. } => second[depth] = self.terms().with_number(Op::Add, first[depth], 1),
            Order::Beyond { .. } => {
                let next = self.terms().with_number(Op::Add, first[depth], 1);
                lead = self.terms().compare(Op::Lt, next, second[depth]);
            }
        }
        let mut query = Query::new(Defect::Race, level, events, [first, second]);
        let overlap = if accesses[0].array == accesses[1].array { self.overlap(&query, accesses) } else { Term::TRUE };
        if overlap == Term::FALSE {
            return None;
        }
        let mut out_of_step = self.not_in_lock_step(&query, meeting);
        if let Some(copy) = accesses.iter().find(|access| access.asynchronous && out_of_step != Term::TRUE) {
            let doubt = Doubt { span: copy.span, cause: "whether the warp has waited for this copy".to_owned() };
            query.demands.push((std::mem::replace(&mut out_of_step, Term::TRUE), doubt));
        }
        query.conditions = [self.two_threads(level), vec![lead, overlap, out_of_step]].concat();
        for side in Side::BOTH {
            let reaching = self.reaching(events[side as usize], level, side, &query.at[side as usize]);
            query.conditions.extend(reaching);
        }
        let between = self.assume_unordered(&mut query, meeting)?;
        Some((query, between))
    }

    fn overlap(&mut self, query: &Query, accesses: [&Access; 2]) -> Term {
        let ranges = Side::BOTH.map(|side| {
            let access = accesses[side as usize];
            [access.offset, access.bytes].map(|term| self.seen_in(query, side, term))
        });
        self.ranges_overlap(ranges)
    }

    /// Each range is its start and its length.
    pub(super) fn ranges_overlap(&mut self, [[a, m], [b, n]]: [[Term; 2]; 2]) -> Term {
        let terms = self.terms();
        let (a_end, b_end, zero) = (terms.add(a, m), terms.add(b, n), terms.int(jaminan::Type::I64, 0));
        let parts = [(a, b_end), (b, a_end), (zero, m), (zero, n)].map(|(low, high)| terms.compare(Op::Lt, low, high));
        terms.all(parts)
    }

    /// In lock step, only two writes by one execution of one statement race inside a warp.
    fn not_in_lock_step(&mut self, query: &Query, meeting: Meeting) -> Term {
        let Some(size) = self.questions.lock_step.filter(|_| query.level == Level::Block) else { return Term::TRUE };
        let same_warp = self.warp_mates(size).0;
        // A store through a pointer with several targets is one event for each.
        let [a, b] = self.accesses(meeting);
        let is_one_store = a.span == b.span && a.array != b.array && a.kind.writes() && b.kind.writes();
        let terms = self.terms();
        let at_once: Vec<Term> = query.at[0].iter().zip(&query.at[1]).map(|(&i, &j)| terms.equal(i, j)).collect();
        let at_once =
            if meeting.events[0] == meeting.events[1] || is_one_store { terms.all(at_once) } else { Term::FALSE };
        terms.implies(same_warp, at_once)
    }
}
