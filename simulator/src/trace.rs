//! What chosen threads do at chosen places, for a picture of a defect. Tracing does not change a run.

use crate::ThreadId;
use jaminan::{Shape, Span};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

pub struct Watch {
    /// For a divergence, the first is the one that waits and the second the one that does not join it.
    pub threads: Vec<ThreadId>,
    /// For a divergence, the first is the barrier.
    pub places: Vec<Span>,
}

#[derive(Default)]
pub struct Trace {
    pub arrays: Vec<TracedArray>,
    /// For each watched thread, the first thousand or so that differ.
    pub uses: Vec<BTreeSet<Use>>,
    /// For each watched thread, where it was when the first two were first seen apart. Empty if they never were.
    pub stances: Vec<Option<Stance>>,
}

pub struct TracedArray {
    pub name: String,
    pub shape: Arc<Shape>,
    /// In bytes, if the size is known.
    pub extent: Option<Range<i64>>,
    /// Tells apart arrays of one name.
    pub(crate) region: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    /// A position in [`Trace::arrays`].
    pub array: usize,
    pub offset: i64,
    pub bytes: u64,
    /// The first position in [`Watch::places`] that has its place.
    pub place: usize,
    pub writes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Waits,
    /// At another barrier, or in another iteration or call.
    WaitsElsewhere,
    Exited,
}

impl Use {
    pub fn end(&self) -> i64 {
        self.offset + self.bytes as i64
    }
}
