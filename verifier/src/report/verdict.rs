//! The checks, and what each can come to.

use super::{Alarm, Gap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Race,
    Divergence,
    Bounds,
    RedundantBarrier,
    /// Index arithmetic that leaves 32 bits.
    Overflow,
    /// A launch site beyond CUDA's limits.
    Launch,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A defect whatever memory holds.
    True,
    /// A defect for some memory contents, reproduced in the simulator.
    Confirmed,
    /// Neither excluded nor reproduced.
    Potential,
    /// A gap, or a spent budget.
    Unknown,
    Proved,
}

impl Check {
    pub const ALL: [Check; 6] =
        [Check::Race, Check::Divergence, Check::Bounds, Check::RedundantBarrier, Check::Overflow, Check::Launch];
    /// Those that run unless others are chosen.
    pub const DEFAULT: [Check; 3] = [Check::Race, Check::Divergence, Check::Bounds];
}

impl Verdict {
    /// The only way to a proof: no alarm of the check, and no gap that affects it.
    pub fn of(check: Check, alarms: &[Alarm], gaps: &[Gap]) -> Verdict {
        let alarms = alarms.iter().filter(|alarm| alarm.check == check).map(|alarm| alarm.certainty);
        let gap = gaps.iter().any(|gap| gap.checks.contains(&check)).then_some(Verdict::Unknown);
        alarms.map(|certainty| certainty.min(Verdict::Potential)).chain(gap).min().unwrap_or(Verdict::Proved)
    }
}
