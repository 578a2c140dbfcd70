//! An alarm as a grid, with a column for each thread. `Picture` in `page/types.js` reads it.

use crate::phrases::{coordinates, thread_name};
use serde::Serialize;
use verifier::{Action, Alarm, Check, Code, Footprint, Stance, Witness};

#[derive(Serialize)]
pub struct Picture {
    caption: &'static str,
    columns: Vec<Column>,
    bands: Vec<Band>,
}

#[derive(Serialize)]
struct Column {
    label: String,
    name: String,
    /// Absent if the grid has one block.
    block: Option<String>,
    /// Its position in the witness.
    side: Option<usize>,
    /// Threads are left out before it.
    apart: bool,
}

/// An element of the array, or something that threads do.
#[derive(Default, Serialize)]
struct Band {
    label: String,
    /// Elements are left out before it.
    apart: bool,
    /// Set only for an access out of bounds.
    outside: Option<bool>,
    witnessed: bool,
    marks: Vec<Mark>,
}

#[derive(Serialize)]
struct Mark {
    column: usize,
    /// The position of its place among the alarm's.
    side: usize,
    glyph: char,
    verb: &'static str,
    witnessed: bool,
}

pub fn of(alarm: &Alarm) -> Option<Picture> {
    let is_drawn = matches!(alarm.check, Check::Race | Check::Divergence | Check::Bounds);
    (is_drawn && !alarm.witness.threads.is_empty()).then(|| match &alarm.footprint {
        Some(footprint) if alarm.check == Check::Divergence => of_stances(&alarm.witness, footprint),
        Some(footprint) => of_touches(alarm, footprint),
        None => of_witness(alarm),
    })
}

fn of_touches(alarm: &Alarm, footprint: &Footprint) -> Picture {
    let columns = columns(&alarm.witness, footprint.threads.iter().map(|it| [it.block_idx, it.thread_idx]));
    let (mut bands, mut end) = (Vec::new(), None);
    for element in &footprint.elements {
        let previous_end = end.replace(element.offset.saturating_add_unsigned(element.bytes));
        bands.push(Band {
            label: element.name.clone(),
            apart: previous_end.is_some_and(|end| end < element.offset),
            outside: (alarm.code == Code::OutOfBounds).then_some(element.outside),
            witnessed: element.witnessed,
            marks: Vec::new(),
        });
    }
    for (column, thread) in footprint.threads.iter().enumerate() {
        for touch in &thread.touches {
            let Some(band) = bands.get_mut(touch.element) else { continue };
            let at_this_place = |side: &usize| alarm.locations.get(*side) == alarm.locations.get(touch.location);
            let own_side = columns[column].side.filter(|side| band.witnessed && at_this_place(side));
            let action = if touch.writes { Action::Writes } else { Action::Reads };
            // A read and a write at one place are an update, which is drawn as its write.
            band.marks.pop_if(|last| (last.column, last.side) == (column, own_side.unwrap_or(touch.location)));
            band.marks.push(mark(column, own_side.unwrap_or(touch.location), action, own_side.is_some()));
        }
    }
    let caption = "What the threads round the witness touch at the marked places, at any time in a replay on the CPU. \
                   The ringed marks are the witness; two others in one row need not race.";
    Picture { caption, columns, bands }
}

fn of_stances(witness: &Witness, footprint: &Footprint) -> Picture {
    let columns = columns(witness, footprint.threads.iter().map(|it| [it.block_idx, it.thread_idx]));
    let band = |(stance, label, action): (Stance, &str, Action)| {
        let having = footprint.threads.iter().enumerate().filter(|(_, thread)| thread.stance == Some(stance));
        let side = usize::from(stance != Stance::Waits);
        let marks = having.map(|(column, _)| mark(column, side, action, columns[column].side.is_some())).collect();
        Band { label: label.into(), marks, ..Band::default() }
    };
    let bands = [
        (Stance::Waits, "waits here", Action::WaitsAt),
        (Stance::WaitsElsewhere, "goes on to another wait", Action::GoesOnTo),
        (Stance::Exited, "goes on to its end", Action::GoesOnTo),
    ];
    let bands = bands.into_iter().map(band).filter(|band| !band.marks.is_empty()).collect();
    Picture {
        caption: "Where the threads round the witness are when they part, in a replay on the CPU.",
        columns,
        bands,
    }
}

fn of_witness(alarm: &Alarm) -> Picture {
    let Witness { threads, element, size, .. } = &alarm.witness;
    let columns = columns(&alarm.witness, threads.iter().map(|it| [it.block_idx, it.thread_idx]));
    let mut marks = threads.iter().enumerate().map(|(side, thread)| mark(side, side, thread.action, true));
    let mut bands = Vec::new();
    if alarm.check == Check::Divergence {
        let labels = ["waits here", "goes on without it"].into_iter();
        let band = |(label, mark): (&str, Mark)| Band { label: label.into(), marks: vec![mark], ..Band::default() };
        bands.extend(labels.zip(&mut marks).map(band));
    } else {
        let label = element.as_ref().or(alarm.array.as_ref()).map_or("memory", String::as_str);
        let outside = (alarm.code == Code::OutOfBounds).then_some(true);
        bands.push(Band { label: label.into(), outside, witnessed: true, marks: marks.collect(), apart: false });
        if let Some((array, count)) = alarm.array.as_ref().zip(size.filter(|&count| count > 0)) {
            let label =
                if count == 1 { format!("{array}[0]") } else { format!("{array}[0] … {array}[{}]", count - 1) };
            let is_before = element.as_ref().is_some_and(|element| element.contains("[-"));
            bands.insert(usize::from(is_before), Band { label, outside: Some(false), ..Band::default() });
        }
    }
    Picture { caption: "Only the witness is drawn: there is no replay of the threads round it.", columns, bands }
}

/// Each thread is its block's index and its own.
fn columns(witness: &Witness, threads: impl Iterator<Item = [[u32; 3]; 2]>) -> Vec<Column> {
    let [width, height, _] = witness.block_dim.map(u128::from);
    let mut next = None;
    let column = |[block, thread]: [[u32; 3]; 2]| {
        let [x, y, z] = thread.map(u128::from);
        let number = x + width * (y + height * z);
        Column {
            label: coordinates(thread, witness.block_dim),
            name: thread_name(witness, block, thread),
            block: (witness.grid_dim != [1; 3]).then(|| coordinates(block, witness.grid_dim)),
            side: witness.threads.iter().position(|it| [it.block_idx, it.thread_idx] == [block, thread]),
            apart: next.replace((block, number + 1)).is_some_and(|expected| expected != (block, number)),
        }
    };
    threads.map(column).collect()
}

fn mark(column: usize, side: usize, action: Action, witnessed: bool) -> Mark {
    let (glyph, verb) = match action {
        Action::Reads | Action::ReadsAtomically => ('R', "reads"),
        Action::Writes | Action::UpdatesAtomically => ('W', "writes"),
        Action::Accesses => ('V', "moves a vector"),
        Action::WaitsAt => ('‖', "waits"),
        Action::GoesOnTo => ('→', "goes on"),
    };
    Mark { column, side, glyph, verb, witnessed }
}
