//! From what the simulator saw to an alarm.

use super::{Rig, footprint, repeat};
use crate::kernel::{note_alignment, note_size};
use crate::{Action, Alarm, Cause, Code, Level, Location, ParamValue, Thread, Verdict, Witness};
use jaminan::{Span, Type};
use simulator::{AccessKind, Breach, Cell, Defect, DivergenceKind, Doubt, Example, Input, Shrunk};

/// More than this does not help a reader; the command that repeats the run has them all.
const MAX_CELLS_SHOWN: usize = 8;

/// A confirmed alarm, or a potential one if there is any doubt.
pub(crate) fn alarm_of(rig: &Rig, example: &Example, shrink_steps: u64, footprint_steps: &mut u64) -> Alarm {
    let Shrunk { example, cells } = rig.simulator.shrink(example, shrink_steps);
    let (code, array, element, spans, actions) = match &example.defect {
        Defect::Race(race) => {
            let code = if race.doubt == Some(Doubt::MissingAcquire) { Code::MissingAcquire } else { Code::Race };
            let (spans, actions) =
                (race.accesses.map(|access| access.span), race.accesses.map(|access| action_of(access.kind)));
            (code, Some(race.array_name.clone()), Some(race.element.clone()), spans, actions)
        }
        Defect::Divergence(divergence) => {
            let code = if divergence.in_warp { Code::WarpDivergence } else { Code::BarrierDivergence };
            let other = if divergence.kind == DivergenceKind::Skipped { Action::GoesOnTo } else { Action::WaitsAt };
            (code, None, None, [divergence.barrier, divergence.other_span], [Action::WaitsAt, other])
        }
        Defect::OutOfBounds(stray) => {
            let (code, action) = match stray.breach {
                Breach::Size { .. } => (Code::OutOfBounds, action_of(stray.access.kind)),
                Breach::Alignment(_) => (Code::Misaligned, Action::Accesses),
            };
            (code, Some(stray.array_name.clone()), Some(stray.element.clone()), [stray.access.span; 2], [action; 2])
        }
    };
    let ids = example.defect.threads();
    let order = if matches!(example.defect, Defect::Race(_)) && (spans[1], ids[1]) < (spans[0], ids[0]) {
        [1, 0]
    } else {
        [0, 1]
    };
    let locate = |span: Span| Location::new(&rig.protocol.files, span);
    let threads = order.map(|side| Thread {
        thread_idx: ids[side].thread,
        block_idx: ids[side].block,
        action: actions[side],
        iterations: Vec::new(),
        value: None,
    });
    let own_doubt =
        example.defect.doubt().map(|doubt| Cause { location: locate(spans[1]), cause: cause_of(doubt).into() });
    let hangs_on: Vec<Cause> = own_doubt.into_iter().chain(rig.doubts().iter().cloned()).collect();
    let certainty = if hangs_on.is_empty() { Verdict::Confirmed } else { Verdict::Potential };
    let witness = Witness {
        block_dim: example.input.block,
        grid_dim: example.input.grid,
        params: params(rig, &example.input),
        element,
        size: None,
        threads: threads.into(),
    };
    let mut alarm = Alarm {
        replayed: true,
        level: if ids[0].block == ids[1].block { Level::Block } else { Level::Grid },
        array,
        hangs_on,
        input: equations(&cells),
        repeat: Some(repeat::command(rig, &example)),
        ..Alarm::new(code, certainty, order.map(|side| locate(spans[side])).into(), witness)
    };
    if let Defect::OutOfBounds(stray) = &example.defect {
        alarm.locations.truncate(1);
        alarm.witness.threads.truncate(1);
        match stray.breach {
            Breach::Size { bytes, element } => note_size(&mut alarm, bytes, element),
            Breach::Alignment(alignment) => note_alignment(&mut alarm, stray.offset.into(), alignment),
        }
    }
    if rig.options.illustrate {
        alarm.footprint = footprint::of(rig, &alarm, &example.input, &example.options, footprint_steps);
    }
    alarm
}

fn action_of(kind: AccessKind) -> Action {
    match kind {
        AccessKind::Read => Action::Reads,
        AccessKind::Write => Action::Writes,
        AccessKind::AtomicRead => Action::ReadsAtomically,
        AccessKind::AtomicWrite => Action::UpdatesAtomically,
    }
}

fn params(rig: &Rig, input: &Input) -> Vec<ParamValue> {
    let scalars = rig.simulator.leaves().filter(|leaf| leaf.ty != Type::Ptr);
    let given = scalars.filter_map(|leaf| Some((leaf, input.scalars.get(&leaf.path)?)));
    given.map(|(leaf, &value)| ParamValue { name: leaf.path.clone(), value: leaf.ty.show(value) }).collect()
}

/// Cells with one value share a line: `idx[0] = idx[1] = 0`.
fn equations(cells: &[(String, Cell)]) -> Vec<String> {
    let mut groups: Vec<(Vec<&str>, String)> = Vec::new();
    for (name, cell) in cells.iter().take(MAX_CELLS_SHOWN) {
        let value = cell.ty.show(cell.value);
        match groups.iter_mut().find(|group| group.1 == value) {
            Some(group) => group.0.push(name),
            None => groups.push((vec![name], value)),
        }
    }
    let more = (cells.len() > MAX_CELLS_SHOWN).then(|| format!("and {} more", cells.len() - MAX_CELLS_SHOWN));
    groups.into_iter().map(|(names, value)| format!("{} = {value}", names.join(" = "))).chain(more).collect()
}

pub(crate) fn cause_of(doubt: Doubt) -> &'static str {
    match doubt {
        Doubt::MissingAcquire => "a hand-off whose reader has no fence after it reads the flag",
        Doubt::HandOffFlag => "the volatile flag of a hand-off",
        Doubt::ExitedThread => "a thread that exits before a barrier",
        Doubt::Opaque => "a value that is not modelled, such as a texture fetch",
        Doubt::Uninitialized => "uninitialised memory",
        Doubt::Undefined => "an undefined value, such as a quotient by zero",
        Doubt::Overflow => "a signed overflow",
        Doubt::AfterDivergence => "what happens after a divergent barrier",
        Doubt::UncheckedAssumption => "an assumption that could not be checked",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_grouped_by_value_and_long_lists_are_cut() {
        let cell = |index: u64| (format!("a[{index}]"), Cell { offset: 0, ty: Type::I32, value: index / 2 });
        let cells: Vec<_> = (0..11).map(cell).collect();
        assert_eq!(equations(&cells[..3]), ["a[0] = a[1] = 0", "a[2] = 1"]);
        assert_eq!(equations(&cells)[4], "and 3 more");
    }
}
