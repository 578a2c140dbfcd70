//! What can still be said of a kernel with a divergent barrier. It may be free of races without its barriers; and
//! barriers that whole warps reach in different arms of a branch get an alarm of their own or, once accepted, are one.

use super::{Checked, ContractError};
use crate::Options;
use protocol::{Protocol, Symbol, Variation, phases};
use solver::{Defect, Questions};
use std::time::Instant;

/// The assumption of a protocol whose barriers were paired.
pub(crate) const PAIRED: &str = "barriers that whole warps reach in different arms pair by count";

impl Checked {
    /// Barriers that diverge order nothing, but a kernel may have no need of them.
    fn prove_without_barriers(
        &mut self,
        deadline: Option<Instant>,
        questions: &Questions,
    ) -> Result<(), ContractError> {
        // What threads trade at a barrier or in a warp is the same for all of them only if all come.
        let is_traded = |symbol: &Symbol| !symbol.role.is_exact() && symbol.variation == Variation::ByBlock;
        if self.has_race() || self.protocol.terms.symbols().any(|(_, symbol)| is_traded(symbol)) {
            return Ok(());
        }
        let mut protocol = self.protocol.clone();
        phases::remove_barriers(&mut protocol.body);
        let findings = Checked::until(deadline, protocol, questions)?.findings;
        if findings.alarms.is_empty() && findings.race_gaps.is_empty() {
            self.findings.race_gaps.clear();
            self.findings.has_benign_writes |= findings.has_benign_writes;
        }
        Ok(())
    }

    pub(super) fn with_split_barriers(
        deadline: Option<Instant>,
        protocol: Protocol,
        questions: &Questions,
        options: &Options,
    ) -> Result<Checked, ContractError> {
        let mut checked = Checked::until(deadline, protocol, questions)?;
        if checked.findings.alarms.iter().all(|alarm| alarm.defect != Defect::BarrierDivergence) {
            return Ok(checked);
        }
        checked.prove_without_barriers(deadline, questions)?;
        let mut protocol = checked.protocol.clone();
        let places = phases::pair_barriers(&mut protocol);
        if places.is_empty() {
            return Ok(checked);
        }
        let races = if options.accept_split_barriers { questions.race_levels.clone() } else { Vec::new() };
        let mut paired = Checked::until(deadline, protocol, &Questions { race_levels: races, ..questions.clone() })?;
        let diverging = paired.findings.alarms.iter().filter(|alarm| alarm.defect != Defect::Race);
        let doubted = diverging.map(|alarm| paired.flow.events[alarm.events[0]].span());
        if doubted.chain(paired.findings.divergence_gaps.iter().map(|gap| gap.span)).any(|span| places.contains(&span))
        {
            return Ok(checked);
        }
        if options.accept_split_barriers {
            paired.protocol.assumptions.push(PAIRED.to_owned());
            return Ok(paired);
        }
        checked.split = places;
        Ok(checked)
    }
}
