//! What a search for a precondition may spend, in the solver's units. It gets more as it comes nearer to a proof.

use super::trial::Outcome;
use crate::kernel::allowance::MOST_SEARCH;

/// Until a first trial succeeds: at least and at most, and together with the proof that failed.
const WORK_WITHOUT_PROGRESS: [u64; 2] = [3_500_000, 7_000_000];
const WORK_WITH_THE_PROOF: u64 = 9_000_000;
/// For the trials that the solver has left open since the latest that succeeded.
const WORK_IN_VAIN: u64 = 6_000_000;
/// For single alarms, once the kernel is found to have no precondition.
const WORK_WHEN_STUCK: u64 = 2_000_000;

/// Each limit is on all that the search has spent.
pub(super) struct Budget {
    /// After this, no clause is added.
    growing: u64,
    in_all: u64,
    without_progress: u64,
    spent_in_vain: u64,
}

impl Budget {
    pub fn new(share: u64, work_of_the_proof: u64) -> Budget {
        let [least, most] = WORK_WITHOUT_PROGRESS;
        let without_progress = WORK_WITH_THE_PROOF.saturating_sub(work_of_the_proof).clamp(least, most);
        Budget { growing: share.min(MOST_SEARCH / 2), in_all: share, without_progress, spent_in_vain: 0 }
    }

    /// Other instances' preconditions are likely enough to be worth more than the kernel's share.
    pub fn for_precedents() -> Budget {
        Budget { growing: MOST_SEARCH, in_all: MOST_SEARCH, without_progress: MOST_SEARCH, spent_in_vain: 0 }
    }

    /// Whole again, for a search that has already spent so much.
    pub fn after(self, spent: u64) -> Budget {
        let [growing, in_all, without_progress] =
            [self.growing, self.in_all, self.without_progress].map(|it| it + spent);
        Budget { growing, in_all, without_progress, ..self }
    }

    pub fn limit(&self) -> u64 {
        if self.spent_in_vain > WORK_IN_VAIN { 0 } else { self.in_all.min(self.without_progress) }
    }

    pub fn limit_for_growing(&self) -> u64 {
        self.limit().min(self.growing)
    }

    pub fn note_trial(&mut self, outcome: &Outcome, cost: u64) {
        if outcome.is_clear() {
            (self.without_progress, self.spent_in_vain) = (u64::MAX, 0);
        } else if outcome.obstacles.iter().any(|(obstacle, _)| obstacle.code.is_none()) {
            self.spent_in_vain += cost;
        }
    }

    /// Each obstacle has an answer, so the proof is worth more than the kernel's share.
    pub fn note_all_answered(&mut self) {
        self.in_all = self.in_all.max(MOST_SEARCH);
    }

    pub fn note_stuck(&mut self, spent: u64) {
        self.growing = self.growing.min(spent + WORK_WHEN_STUCK);
        self.in_all = self.in_all.min(spent + WORK_WHEN_STUCK * 3 / 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_earns_its_share_by_a_first_success() {
        let [mut after_a_cheap_proof, after_a_dear_one] = [0, 50_000_000].map(|proof| Budget::new(MOST_SEARCH, proof));
        assert_eq!([after_a_dear_one.limit(), after_a_cheap_proof.limit()], WORK_WITHOUT_PROGRESS);
        after_a_cheap_proof.note_trial(&Outcome::default(), 1);
        assert_eq!(after_a_cheap_proof.limit(), MOST_SEARCH);
        after_a_cheap_proof.note_stuck(100);
        assert_eq!(after_a_cheap_proof.limit_for_growing(), 100 + WORK_WHEN_STUCK);
    }
}
