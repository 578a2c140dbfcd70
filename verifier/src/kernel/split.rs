//! Barriers that whole warps reach in different arms of a branch: an alarm of their own, or, once accepted, one barrier.

use super::{Checked, ContractError};
use crate::Options;
use protocol::{Protocol, phases};
use solver::{Defect, Questions};
use std::time::Instant;

/// The assumption of a protocol whose barriers were paired.
const PAIRED: &str = "barriers that whole warps reach in different arms pair by count";

impl Checked {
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
