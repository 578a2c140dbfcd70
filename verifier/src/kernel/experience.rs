//! How much more may be spent on a template, given what its instances have come to so far.

use super::allowance::Allowance;
use crate::{Gap, GapKind, KernelReport, Verdict};

/// The most different instances of one template that may run out of budget before the rest are left unchecked.
const MAX_UNDECIDED: usize = 2;
/// What a template's proofs may cost before the rest are left unchecked, in the solver's units, and the most that they
/// may once an instance has neither a proof nor a precondition.
const WORK_FOR_A_TEMPLATE: u64 = 300_000_000;
const WORK_AFTER_A_FAILURE: u64 = 40_000_000;
/// Once so many have been searched in vain, or so many preconditions found, none is looked for in the rest.
const MAX_UNEXPLAINED: usize = 2;
const MAX_PRECONDITIONS: usize = 12;
/// How many are checked side by side while all have been proved, and after that.
const WIDE_WAVE: usize = 8;
const NARROW_WAVE: usize = 2;

#[derive(Default)]
pub(super) struct Experience {
    pub undecided: usize,
    unexplained: usize,
    pub work: u64,
    pub preconditions: Vec<String>,
}

impl Experience {
    pub fn add(&mut self, report: &KernelReport) {
        match &report.safe_if {
            Some(known) if self.preconditions.contains(known) => {}
            Some(new) => self.preconditions.push(new.clone()),
            None if report.verdict() == Verdict::Proved => {}
            None => {
                let is_out_of_budget = |gap: &Gap| matches!(gap.kind, GapKind::Solver | GapKind::Limit);
                self.undecided += usize::from(report.gaps.iter().any(is_out_of_budget));
                self.unexplained += 1;
            }
        }
    }

    pub fn is_spent(&self, share: Allowance) -> bool {
        let after_a_failure = WORK_AFTER_A_FAILURE.min(share.proof.unwrap_or(u64::MAX) / 3);
        let allowance = if self.unexplained > 0 { after_a_failure } else { WORK_FOR_A_TEMPLATE };
        self.undecided >= MAX_UNDECIDED || self.work > allowance
    }

    /// An instance that was out of budget as well counts twice, since its search was the dearest kind.
    pub fn allows_search(&self) -> bool {
        self.unexplained + self.undecided < MAX_UNEXPLAINED && self.preconditions.len() < MAX_PRECONDITIONS
    }

    pub fn widest_wave(&self) -> usize {
        if self.unexplained + self.preconditions.len() > 0 { NARROW_WAVE } else { WIDE_WAVE }
    }
}
