//! A defect that was found, or could not be excluded.

use super::{Acceptance, Approximation, Check, Fix, Footprint, Location, Verdict, Witness};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alarm {
    pub check: Check,
    pub code: Code,
    /// `True`, `Confirmed` or `Potential`.
    pub certainty: Verdict,
    /// The simulator showed the defect.
    pub replayed: bool,
    pub approximation: Approximation,
    /// `Block` or `Grid`: whether the two threads share a block.
    pub level: Level,
    pub array: Option<String>,
    /// Where each thread of the witness is, in their order. A thread that has no place of its own is left out.
    pub locations: Vec<Location>,
    /// Why a potential alarm is not certain.
    pub hangs_on: Vec<Cause>,
    /// The memory contents that a confirmed alarm needs: `idx[0] = idx[1] = 0`.
    pub input: Vec<String>,
    /// A command that shows the defect again.
    pub repeat: Option<String>,
    pub witness: Witness,
    /// An inferred precondition under which this defect is excluded.
    pub safe_if: Option<String>,
    /// Edits after which this alarm is gone.
    pub fix: Option<Fix>,
    /// What else a reader should know, as sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Acceptance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
}

/// A kind of defect. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Race,
    /// A race but for a release, which the other thread does not acquire.
    MissingAcquire,
    BarrierDivergence,
    /// Whole warps wait at barriers in different arms of a branch.
    SplitBarrier,
    WarpDivergence,
    OutOfBounds,
    /// A vector access at an offset that is no multiple of its alignment.
    Misaligned,
    RedundantBarrier,
    IndexOverflow,
    LaunchLimit,
}

/// The pairs of threads that are meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Of one block.
    Block,
    /// Of different blocks.
    Grid,
    #[default]
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    pub location: Location,
    /// A noun phrase: "a value read from `map`".
    pub cause: String,
}

impl Code {
    pub const ALL: [Code; 10] = [
        Code::Race,
        Code::MissingAcquire,
        Code::BarrierDivergence,
        Code::SplitBarrier,
        Code::WarpDivergence,
        Code::OutOfBounds,
        Code::Misaligned,
        Code::RedundantBarrier,
        Code::IndexOverflow,
        Code::LaunchLimit,
    ];

    pub fn check(self) -> Check {
        match self {
            Code::Race | Code::MissingAcquire => Check::Race,
            Code::OutOfBounds | Code::Misaligned => Check::Bounds,
            Code::RedundantBarrier => Check::RedundantBarrier,
            Code::IndexOverflow => Check::Overflow,
            Code::LaunchLimit => Check::Launch,
            Code::BarrierDivergence | Code::SplitBarrier | Code::WarpDivergence => Check::Divergence,
        }
    }
}

impl Alarm {
    /// One of a block that hangs on nothing, and has not been replayed.
    pub fn new(code: Code, certainty: Verdict, locations: Vec<Location>, witness: Witness) -> Alarm {
        Alarm {
            check: code.check(),
            code,
            certainty,
            replayed: false,
            approximation: Approximation::Cddd,
            level: Level::Block,
            array: None,
            locations,
            hangs_on: Vec::new(),
            input: Vec::new(),
            repeat: None,
            witness,
            safe_if: None,
            fix: None,
            notes: Vec::new(),
            accepted: None,
            footprint: None,
        }
    }

    /// Whether the two are about the same places, in either order.
    pub fn is_like(&self, other: &Alarm) -> bool {
        let is_reversed = || self.code == Code::Race && self.locations.iter().eq(other.locations.iter().rev());
        (self.code, &self.array) == (other.code, &other.array) && (self.locations == other.locations || is_reversed())
    }
}
