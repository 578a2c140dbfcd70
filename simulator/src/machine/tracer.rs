//! Fills a [`Trace`].

use super::World;
use super::execute::{Executor, place_of};
use super::thread::{State, Thread};
use crate::value::pointer;
use crate::{Stance, ThreadId, Trace, TracedArray, Use, Watch};
use rustc_hash::FxHashMap;

const MAX_USES_OF_A_THREAD: usize = 1024;

pub(super) struct Tracer<'p> {
    watch: &'p Watch,
    positions: FxHashMap<ThreadId, usize>,
    pub trace: Trace,
}

impl<'p> Tracer<'p> {
    pub fn new(watch: &'p Watch) -> Tracer<'p> {
        let trace = Trace { uses: vec![Default::default(); watch.threads.len()], ..Trace::default() };
        Tracer { watch, positions: watch.threads.iter().copied().zip(0..).collect(), trace }
    }
}

fn id_of(thread: &Thread) -> ThreadId {
    let [x, y, z, block_x, block_y, block_z, ..] = thread.builtins;
    ThreadId { block: [block_x, block_y, block_z], thread: [x, y, z] }
}

impl Executor<'_, '_> {
    #[cold]
    pub(super) fn trace_use(&mut self, region: u32, offset: i64, bytes: usize, writes: bool) -> Option<()> {
        let span = self.world.span(self.place());
        let Tracer { watch, positions, trace } = self.world.tracer.as_deref_mut()?;
        let place = watch.places.iter().position(|&watched| watched == span)?;
        let uses = trace.uses.get_mut(*positions.get(&id_of(self.thread))?);
        let uses = uses.filter(|uses| uses.len() < MAX_USES_OF_A_THREAD)?;
        let (region, name, shape, extent) = if (pointer::LOCAL..pointer::DEVICE).contains(&region) {
            let local = self.thread.locals.get((region - pointer::LOCAL) as usize)?;
            (pointer::LOCAL, &local.slot.name, &local.slot.shape, Some(0..local.size as i64))
        } else {
            let object = super::object(&mut self.world.device, &mut self.block.shared, region)?;
            (region, &object.name, &object.shape, object.size.map(|size| object.start..size as i64))
        };
        let known = trace.arrays.iter().position(|array| array.region == region && array.name == *name);
        let array = known.unwrap_or_else(|| {
            trace.arrays.push(TracedArray { name: name.clone(), shape: shape.clone(), extent, region });
            trace.arrays.len() - 1
        });
        uses.insert(Use { array, offset, bytes: bytes as u64, place, writes });
        Some(())
    }
}

impl World<'_> {
    /// To be called when some of the threads have been found to diverge.
    #[cold]
    pub(super) fn trace_stances(&mut self, threads: &[Thread], meet: impl Fn(&Thread, &Thread) -> bool) -> Option<()> {
        let Tracer { watch, trace, .. } = self.tracer.as_deref_mut().filter(|it| it.trace.stances.is_empty())?;
        let find = |id: &ThreadId| threads.iter().find(|thread| id_of(thread) == *id);
        let waiting = find(watch.threads.first()?)?;
        let stance_of = |id: &ThreadId| match find(id).map(|thread| (thread, thread.state))? {
            (thread, State::AtBarrier(_) | State::AtMeeting(_)) if meet(waiting, thread) => Some(Stance::Waits),
            (_, State::AtBarrier(_) | State::AtMeeting(_)) => Some(Stance::WaitsElsewhere),
            (_, State::Exited) => Some(Stance::Exited),
            (_, State::Ready | State::Stuck) => None,
        };
        let stances: Vec<_> = watch.threads.iter().map(stance_of).collect();
        let are_apart = matches!(stances[..], [Some(Stance::Waits), Some(Stance::WaitsElsewhere | Stance::Exited), ..]);
        (are_apart && watch.places.first() == Some(&self.code.spans[place_of(self.code, waiting) as usize]))
            .then(|| trace.stances = stances)
    }
}
