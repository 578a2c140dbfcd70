//! What a report holds only on request.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// Why a finding does not fail the gate. The verdicts take no notice of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "by", rename_all = "kebab-case")]
pub enum Acceptance {
    Baseline,
    Comment { reason: String },
}

/// Seconds on the clock, in each stage of a file's analysis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileTimings {
    /// Every parse but those for fixes, and the lowering.
    pub parse: f64,
    /// The search for launches in host code.
    pub launches: f64,
    pub kernels: f64,
    /// The search for fixes and for redundant barriers.
    pub fixes: f64,
}

/// Seconds on the clock, in each stage of a kernel's analysis. An instance that shares a proof has none. The replay
/// and the search for preconditions may run side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KernelTimings {
    pub proof: f64,
    pub replay: f64,
    pub preconditions: f64,
}

pub(crate) fn timed<T>(seconds: &mut f64, work: impl FnOnce() -> T) -> T {
    let (start, result) = (Instant::now(), work());
    *seconds += start.elapsed().as_secs_f64();
    result
}
