//! What lets a report be shown with no access to the sources. It is there only with `Options::illustrate`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// By path, in the order of their numbers.
pub type Excerpts = BTreeMap<String, Vec<SourceLine>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SourceLine {
    /// Counted from 1.
    pub line: u32,
    /// A byte that is not UTF-8 is a `?`, so that columns hold.
    pub text: String,
    /// The bytes that were cut from the start of a long line, and from its end.
    #[serde(default, skip_serializing_if = "is_whole")]
    pub cut: [u32; 2],
}

fn is_whole(cut: &[u32; 2]) -> bool {
    *cut == [0; 2]
}

/// What the witness's threads and their neighbours did in a replay on the CPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// Those nearest the witness's that are touched, and for bounds the array's first and last, by address.
    pub elements: Vec<Element>,
    /// In the order of the launch.
    pub threads: Vec<Neighbour>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Element {
    /// As in the source: `tile[3][0]`.
    pub name: String,
    /// From the start of the array.
    pub offset: i64,
    pub bytes: u64,
    /// It is beyond an end of the array.
    pub outside: bool,
    /// It is the one that the alarm is about.
    pub witnessed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Neighbour {
    pub thread_idx: [u32; 3],
    pub block_idx: [u32; 3],
    /// At any time in the run, so two threads that touch one element need not race.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touches: Vec<Touch>,
    /// For a divergence: where the thread is when the witness's threads part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stance: Option<Stance>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Touch {
    /// A position in the footprint's `elements`.
    pub element: usize,
    /// The first position in the alarm's `locations` that has its place.
    pub location: usize,
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stance {
    /// With the witness's first thread.
    Waits,
    /// At another barrier, or in another iteration or call.
    WaitsElsewhere,
    Exited,
}
