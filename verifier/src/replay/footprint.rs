//! Runs a replayed alarm once more, to see what the threads round its witness do.
//!
//! A run in which the witness's own threads do not do what the alarm says gives no footprint.

use super::{Rig, span_of};
use crate::{Alarm, Check, Code, Element, Footprint, Neighbour, Stance, Touch};
use simulator::{Ending, Input, ThreadId, Trace, TracedArray, Use, Watch};
use std::collections::BTreeSet;
use std::ops::Range;

/// Round each thread of the witness.
const THREADS_OF_A_LONE_ACCESS: u64 = 8;
const THREADS_OF_A_RACE: u64 = 16;
const THREADS_OF_A_DIVERGENCE: u64 = 32;
const MAX_ELEMENTS: usize = 24;
const MAX_TOUCHES: usize = 320;
/// Steps for the alarms of one launch of a kernel, and for one run.
pub(crate) const STEPS: u64 = 24_000_000;
const STEPS_OF_A_RUN: u64 = 3_000_000;

/// `input` and `options` are those of a run of the alarm's witness.
pub(super) fn of(
    rig: &Rig,
    alarm: &Alarm,
    input: &Input,
    options: &simulator::Options,
    steps_left: &mut u64,
) -> Option<Footprint> {
    let places = alarm.locations.iter().map(|place| span_of(place, &rig.protocol.files)).collect::<Option<_>>()?;
    let count = match alarm.check {
        Check::Divergence => THREADS_OF_A_DIVERGENCE,
        Check::Race => THREADS_OF_A_RACE,
        _ => THREADS_OF_A_LONE_ACCESS,
    };
    let watch = (*steps_left > 0).then(|| Watch { threads: watched(alarm, count), places })?;
    // With a goal, the run would end before the neighbours had their turn.
    let options = simulator::Options { goals: Vec::new(), max_steps: STEPS_OF_A_RUN, ..options.clone() };
    let (run, trace) = rig.simulator.trace(input, &options, &watch);
    *steps_left = steps_left.saturating_sub(run.statistics.steps);
    if matches!(run.ending, Ending::Excluded(_)) {
        return None;
    }
    let blank = |id: &ThreadId| Neighbour { thread_idx: id.thread, block_idx: id.block, touches: vec![], stance: None };
    let mut footprint = Footprint { elements: Vec::new(), threads: watch.threads.iter().map(blank).collect() };
    if alarm.check == Check::Divergence {
        footprint.note_stances(&trace)?;
    } else {
        footprint.note_touches(alarm, &trace)?;
    }
    let in_order = |[x, y, z]: [u32; 3]| [z, y, x];
    footprint.threads.sort_by_key(|thread| [thread.block_idx, thread.thread_idx].map(in_order));
    Some(footprint)
}

/// The witness's threads, and then the others of the `count` round each.
fn watched(alarm: &Alarm, count: u64) -> Vec<ThreadId> {
    let [width, height, depth] = alarm.witness.block_dim.map(u64::from);
    let size = width.saturating_mul(height).saturating_mul(depth);
    let mut threads: Vec<ThreadId> =
        alarm.witness.threads.iter().map(|at| ThreadId { block: at.block_idx, thread: at.thread_idx }).collect();
    for ThreadId { block, thread } in threads.clone() {
        let [x, y, z] = thread.map(u64::from);
        let first = (x + width * (y + height * z)).saturating_sub(count / 2).min(size.saturating_sub(count));
        for number in first..size.min(first + count) {
            let thread = [number % width, number / width % height, number / width / height].map(|axis| axis as u32);
            let id = ThreadId { block, thread };
            threads.extend((!threads.contains(&id)).then_some(id));
        }
    }
    threads
}

impl Footprint {
    fn note_stances(&mut self, trace: &Trace) -> Option<()> {
        for (thread, stance) in self.threads.iter_mut().zip(&trace.stances) {
            thread.stance = stance.map(|stance| match stance {
                simulator::Stance::Waits => Stance::Waits,
                simulator::Stance::WaitsElsewhere => Stance::WaitsElsewhere,
                simulator::Stance::Exited => Stance::Exited,
            });
        }
        self.threads.retain(|thread| thread.stance.is_some());
        (!self.threads.is_empty()).then_some(())
    }

    /// Keeps every touch of the elements that it keeps, so that a blank means that there was none.
    fn note_touches(&mut self, alarm: &Alarm, trace: &Trace) -> Option<()> {
        let (position, witnessed) = witnessed_byte(alarm, trace)?;
        let array = &trace.arrays[position];
        let uses = || {
            let all = trace.uses.iter().enumerate().flat_map(|(thread, uses)| uses.iter().map(move |it| (thread, it)));
            all.filter(|(_, it)| it.array == position)
        };
        let users = |piece: &Range<i64>| -> Vec<(usize, &Use)> {
            uses().filter(|(_, it)| it.offset < piece.end && piece.start < it.end()).collect()
        };
        let mut pieces = pieces(uses().map(|(_, it)| it));
        pieces.sort_by_key(|piece| (!piece.contains(&witnessed), piece.start.abs_diff(witnessed)));
        let mut touches = 0;
        let mut kept: Vec<Range<i64>> = (pieces.into_iter().take(MAX_ELEMENTS))
            .take_while(|piece| {
                touches += users(piece).len();
                touches <= MAX_TOUCHES || piece.contains(&witnessed)
            })
            .collect();
        let extent = array.extent.as_ref().filter(|_| alarm.code == Code::OutOfBounds);
        for end in extent.map_or(Vec::new(), |extent| ends(extent, &kept[0])) {
            kept.extend(kept.iter().all(|piece| piece.end <= end.start || end.end <= piece.start).then_some(end));
        }
        kept.sort_by_key(|piece| piece.start);
        for (element, piece) in kept.iter().enumerate() {
            self.elements.push(element_of(array, piece, witnessed));
            for (thread, it) in users(piece) {
                self.threads[thread].touches.push(Touch { element, location: it.place, writes: it.writes });
            }
        }
        for thread in &mut self.threads {
            thread.touches.sort();
            thread.touches.dedup();
        }
        Some(())
    }
}

/// The array and the offset of the witness's element, if each of its threads touches that at its own place.
fn witnessed_byte(alarm: &Alarm, trace: &Trace) -> Option<(usize, i64)> {
    let uses_of = |side: usize| {
        let place = alarm.locations.iter().position(|place| Some(place) == alarm.locations.get(side));
        trace.uses.get(side).into_iter().flatten().filter(move |it| Some(it.place) == place)
    };
    let last = alarm.witness.threads.len().checked_sub(1)?;
    let pairs = uses_of(0).flat_map(|first| uses_of(last).map(move |second| (first, second)));
    pairs.filter(|(first, second)| first.array == second.array).find_map(|(first, second)| {
        let (array, start) = (&trace.arrays[first.array], first.offset.max(second.offset));
        let name = |bytes| array.shape.element_name(&array.name, start.into(), bytes);
        let is_named = || [first.bytes.min(second.bytes), 1].map(name).map(Some).contains(&alarm.witness.element);
        (start < first.end().min(second.end()) && is_named()).then_some((first.array, start))
    })
}

/// The touched bytes, cut wherever a use starts or ends.
fn pieces<'a>(uses: impl Iterator<Item = &'a Use>) -> Vec<Range<i64>> {
    let ranges: BTreeSet<[i64; 2]> = uses.map(|it| [it.offset, it.end()]).collect();
    let cuts: BTreeSet<i64> = ranges.iter().flatten().copied().collect();
    let (mut ranges, mut covered) = (ranges.into_iter().peekable(), i64::MIN);
    let between = cuts.iter().zip(cuts.iter().skip(1)).map(|(&start, &end)| start..end);
    let is_touched = |piece: &Range<i64>| {
        while let Some([_, end]) = ranges.next_if(|[start, _]| *start <= piece.start) {
            covered = covered.max(end);
        }
        piece.start < covered
    };
    between.filter(is_touched).collect()
}

/// The first and the last piece of an array, of the size of `model`.
fn ends(extent: &Range<i64>, model: &Range<i64>) -> Vec<Range<i64>> {
    let bytes = (model.end - model.start).min(extent.end - extent.start);
    if bytes > 0 { vec![extent.start..extent.start + bytes, extent.end - bytes..extent.end] } else { Vec::new() }
}

fn element_of(array: &TracedArray, piece: &Range<i64>, witnessed: i64) -> Element {
    let bytes = piece.end.abs_diff(piece.start);
    Element {
        name: array.shape.element_name(&array.name, piece.start.into(), bytes),
        offset: piece.start,
        bytes,
        outside: array.extent.as_ref().is_some_and(|extent| piece.start < extent.start || extent.end < piece.end),
        witnessed: piece.contains(&witnessed),
    }
}
