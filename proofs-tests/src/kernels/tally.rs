//! What a run over many kernels came to.

use super::observe::Observed;
use std::collections::BTreeMap;
use std::fmt;
use verifier::{Check, KernelReport, Verdict};

/// How many causes of imprecision are shown.
const CAUSES: usize = 12;

#[derive(Debug, Default)]
pub struct Tally {
    /// Simulated and verified.
    pub kernels: u64,
    /// Those of them in which the simulator saw a defect.
    pub defective: u64,
    /// Those of them that also ran natively.
    pub native: u64,
    /// Left out for undefined behaviour.
    pub discarded: u64,
    pub disagreements: u64,
    /// By whether the simulator saw such a defect.
    pub verdicts: BTreeMap<(Check, bool, Verdict), u64>,
    /// Why kernels in which nothing was seen were not proved: how many, and the first seed.
    pub imprecision: BTreeMap<String, (u64, u64)>,
}

impl Tally {
    pub(super) fn add(&mut self, seed: u64, report: &KernelReport, observed: &Observed) {
        let is_defective = report.verdicts.keys().any(|&check| observed.has(check));
        self.kernels += 1;
        self.defective += u64::from(is_defective);
        for (&check, &verdict) in &report.verdicts {
            *self.verdicts.entry((check, observed.has(check), verdict)).or_default() += 1;
        }
        if !is_defective && matches!(report.verdict(), Verdict::Potential | Verdict::Unknown) {
            let causes = report.alarms.iter().flat_map(|alarm| &alarm.hangs_on).map(|cause| &cause.cause);
            let cause = causes.chain(report.gaps.iter().map(|gap| &gap.cause)).next().map_or("", String::as_str);
            let unnamed: Vec<&str> = cause.split('`').step_by(2).collect();
            self.imprecision.entry(format!("{}: {}", report.verdict(), unnamed.join("_"))).or_insert((0, seed)).0 += 1;
        }
    }

    /// How many kernels got the verdict for the check.
    pub fn count(&self, check: Check, verdict: Verdict) -> u64 {
        [false, true].iter().filter_map(|&seen| self.verdicts.get(&(check, seen, verdict))).sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tally { kernels, defective, native, discarded, disagreements, .. } = self;
        writeln!(f, "{kernels} kernels, {defective} with a defect, {native} also run natively; {discarded} discarded")?;
        for (&(check, seen, verdict), count) in &self.verdicts {
            writeln!(f, "{count:7}  {check} {}: {verdict}", if seen { "seen" } else { "not seen" })?;
        }
        writeln!(f, "no defect seen, and no proof:")?;
        let mut causes: Vec<_> = self.imprecision.iter().collect();
        causes.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
        for (cause, (count, seed)) in causes.into_iter().take(CAUSES) {
            writeln!(f, "{count:7}  {cause} (seed {seed})")?;
        }
        write!(f, "{disagreements} disagreements")
    }
}
