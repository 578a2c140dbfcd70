//! Divergence: can one thread wait at a barrier that another skips, and then does more than exit?

use super::alarm::{Outcome, Query};
use super::{Defect, Finding, Prover, gave_up};
use crate::ladder::GaveUp;
use jaminan::{Op, Scope};
use protocol::phases::{EventId, Level, What};
use protocol::{Doubt, Side, SyncKind, Term};
use rustc_hash::FxHashSet;

/// What a launch may spend on following threads that skip a barrier, in the ladder's units; and once it has no proof.
const WORK_FOR_A_PROOF: u64 = 100_000_000;
const WORK_WITHOUT_A_PROOF: u64 = 3_000_000;

/// Where a thread that skipped a barrier may be seen next.
#[derive(Clone, Copy)]
struct Sighting {
    event: EventId,
    /// The depth of the loop in which it is ahead; `None` if it is in the barrier's own iterations.
    ahead_in: Option<usize>,
}

impl Prover<'_> {
    pub(super) fn find_divergence(&mut self) {
        self.unordering.clear();
        let mut found: Vec<Finding> = Vec::new();
        let mut work_limit = self.ladder.work() + self.allowances([WORK_FOR_A_PROOF, WORK_WITHOUT_A_PROOF])[0];
        for (barrier, sync) in self.flow.syncs() {
            let levels = [Some(Level::Block), (sync.kind == SyncKind::Barrier(Scope::Grid)).then_some(Level::Grid)];
            let mut is_uniform = true;
            for level in levels.into_iter().flatten() {
                let skipping = self.skipping(barrier, level);
                if self.refutes(&skipping) {
                    continue;
                }
                is_uniform = false;
                let earlier = found.iter().position(|other| self.flow.events[other.events[0]].span() == sync.span);
                if earlier.is_some_and(|position| found[position].doubts.is_empty()) {
                    self.unordering.insert(barrier);
                    continue;
                }
                match (self.what_follows(barrier, level, &skipping, &mut work_limit), earlier) {
                    (Outcome::Safe, _) => continue,
                    (Outcome::GaveUp(reason), _) => {
                        let question = "whether all threads reach this barrier";
                        self.findings.divergence_gaps.push(gave_up(reason, sync.span, question));
                    }
                    (Outcome::Found(finding), None) => found.push(*finding),
                    (Outcome::Found(finding), Some(position)) if finding.doubts.is_empty() => {
                        found[position] = *finding
                    }
                    (Outcome::Found(_), Some(_)) => {}
                }
                self.unordering.insert(barrier);
            }
            self.findings.uniform.extend(is_uniform.then_some(barrier));
        }
        self.findings.alarms.extend(found);
    }

    /// That the first thread waits at the barrier for the second, which does not join it there.
    fn skipping(&mut self, barrier: EventId, level: Level) -> Vec<Term> {
        let event = &self.flow.events[barrier];
        let iteration = self.iteration_sharing(barrier, Side::First, event.loops.len());
        let views = Side::BOTH.map(|side| self.view(barrier, level, side, &iteration));
        let [waits, mut arrives] = views.map(|view| self.path_seen(&event.guard, view));
        arrives.retain(|condition| !waits.contains(condition));
        if let Some(mask) = self.kind_of(barrier).mask() {
            let [first, second] = views.map(|view| self.seen(mask, view));
            arrives.push(self.terms().equal(first, second));
        }
        let arrives = self.terms().all(arrives);
        if arrives == Term::TRUE {
            return vec![Term::FALSE];
        }
        let awaited = vec![self.terms().not(arrives), self.names_the_other(barrier, Side::First, &iteration)];
        [self.two_threads(level), self.reaching(barrier, level, Side::First, &iteration), awaited].concat()
    }

    /// The best evidence that a thread which skips the barrier is seen again.
    fn what_follows(&mut self, barrier: EventId, level: Level, skipping: &[Term], work_limit: &mut u64) -> Outcome {
        let [_, without_a_proof] = self.allowances([WORK_FOR_A_PROOF, WORK_WITHOUT_A_PROOF]);
        let mut best = Outcome::Safe;
        for sighting in self.sightings(barrier) {
            if self.is_spent(*work_limit) {
                return if matches!(best, Outcome::Safe) { Outcome::GaveUp(GaveUp::Budget) } else { best };
            }
            let is_exact = |event| self.analysis.of_event(self.flow, event) == Default::default();
            if matches!(best, Outcome::Found(_)) && !(is_exact(barrier) && is_exact(sighting.event)) {
                continue;
            }
            let query = self.sighted(barrier, level, skipping, sighting);
            let outcome = self.resolve(query);
            *work_limit = self.limit_after(&outcome, *work_limit, without_a_proof);
            match outcome {
                Outcome::Found(finding) if finding.doubts.is_empty() => return Outcome::Found(finding),
                Outcome::Safe => {}
                _ if matches!(best, Outcome::Found(_)) => {}
                outcome => best = outcome,
            }
        }
        best
    }

    /// Other barriers, wherever they are; and uses of memory where the paths have joined.
    fn sightings(&self, barrier: EventId) -> Vec<Sighting> {
        let flow = self.flow;
        let (joined, repeats) = flow.downstream(barrier);
        let (mut sightings, mut seen) = (Vec::new(), FxHashSet::default());
        for (id, event) in
            flow.events.iter().enumerate().filter(|(_, event)| matches!(event.what, What::Access(_) | What::Sync(_)))
        {
            let waits = event.sync().is_some();
            let with_other_mask = id == barrier && self.kind_of(barrier).mask().is_some();
            let now = (with_other_mask || id > barrier && (waits || joined[id])).then_some(None);
            let loops = flow.common_loops(barrier, id).iter().enumerate();
            let later = loops.filter(|&(_, &repetition)| waits || repeats[repetition]).map(|(depth, _)| Some(depth));
            for ahead_in in now.into_iter().chain(later) {
                // Events with one guard are reached together.
                let mask = event.sync().map(|sync| sync.kind.mask());
                if seen.insert((event.guard.conditions(), &event.loops, ahead_in, mask)) {
                    sightings.push(Sighting { event: id, ahead_in });
                }
            }
        }
        sightings
    }

    fn sighted(&mut self, barrier: EventId, level: Level, skipping: &[Term], sighting: Sighting) -> Query {
        let (flow, Sighting { event, ahead_in }) = (self.flow, sighting);
        let kind = self.kind_of(barrier);
        let first = self.iteration_sharing(barrier, Side::First, flow.events[barrier].loops.len());
        let second =
            self.iteration_sharing(event, Side::Second, ahead_in.unwrap_or(flow.common_loops(barrier, event).len()));
        let lead = ahead_in.map_or(Term::TRUE, |depth| self.terms().compare(Op::Lt, first[depth], second[depth]));
        // A warp's barrier clashes with the block's only if it waits for the thread that is there.
        let is_warp_against_block = kind.mask().is_none() && flow.events[event].sync().is_some();
        let clash = if is_warp_against_block { self.names_the_other(event, Side::Second, &second) } else { Term::TRUE };
        let conditions = [skipping, &self.reaching(event, level, Side::Second, &second), &[lead, clash]].concat();

        let defect = if kind.mask().is_some() { Defect::WarpDivergence } else { Defect::BarrierDivergence };
        let mut query = Query { conditions, ..Query::new(defect, level, [barrier, event], [first, second]) };
        let is_alike =
            |other: SyncKind| kind.mask().is_some() && std::mem::discriminant(&other) == std::mem::discriminant(&kind);
        let loops = &flow.events[barrier].loops;
        let partner = flow.syncs().find(|&(id, sync)| is_alike(sync.kind) && (id != barrier || !loops.is_empty()));
        if let Some((_, sync)) = partner {
            let cause = "whether the lanes meet at different sites, which a warp allows".to_owned();
            query.doubts.insert(Doubt { span: sync.span, cause });
        }
        query
    }
}
