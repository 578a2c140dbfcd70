//! One run of a kernel: the state that all threads share, and that of a block.

mod access;
mod barrier;
mod clock;
mod compute;
mod execute;
mod findings;
mod schedule;
mod thread;
mod tracer;
mod warp;

use crate::code::{Code, Pc, Place, Region};
use crate::input::unflatten;
use crate::memory::{Device, Object};
use crate::value::{Taint, Value, pointer};
use crate::{Doubt, Ending, Exclusion, Input, Options, Run, Simulator, Statistics, ThreadId, Trace, Watch};
use clock::{BlockTime, Clock, GridTime, Released};
use jaminan::{Leaf, Slot, Span, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::rc::Rc;
use thread::{Thread, Touch};
use tracer::Tracer;

pub(crate) fn run(simulator: &Simulator, input: &Input, options: &Options, watch: Option<&Watch>) -> (Run, Trace) {
    let mut world = World::new(simulator, input, options);
    world.tracer = watch.map(|watch| Box::new(Tracer::new(watch)));
    let ending = schedule::run(&mut world);
    world.statistics.span += span_of(&world.device.objects);
    let (races, divergences, out_of_bounds) = match ending {
        Ending::Excluded(_) => Default::default(),
        _ => world.findings.finish(world.unchecked_assumption.then_some(Doubt::UncheckedAssumption)),
    };
    let World { barriers, statistics, device, tracer, .. } = world;
    let trace = tracer.map(|tracer| tracer.trace).unwrap_or_default();
    (Run { ending, races, divergences, out_of_bounds, barriers, statistics, device }, trace)
}

struct World<'p> {
    simulator: &'p Simulator<'p>,
    code: &'p Code,
    input: &'p Input,
    options: &'p Options,
    entry: Rc<Entry<'p>>,
    device: Device,
    time: GridTime,
    /// By address, and for shared memory by block.
    released: FxHashMap<(u64, u32), Released>,
    /// The first thread's last use of memory in each block that has finished, kept only for grid barriers.
    departed: Vec<(u32, Touch)>,
    /// On all that any thread does from here on.
    taint: Taint,

    findings: findings::Findings<'p>,
    tracer: Option<Box<Tracer<'p>>>,
    barriers: BTreeMap<Span, bool>,
    statistics: Statistics,
    /// Why the first thread that could not go on stopped.
    obstacle: Option<Ending>,
    exclusion: Option<Exclusion>,
    unchecked_assumption: bool,
    assumptions_passed: u64,
    comparisons: compute::Comparisons,
    inventions: u64,
    inputs_read: u64,

    /// Answers about the code, kept once asked for.
    regions: FxHashMap<Pc, Rc<Region>>,
    reachable: FxHashMap<(Pc, Pc), FxHashSet<Pc>>,
    may_assume: FxHashMap<Pc, bool>,
    strides: Vec<u32>,
}

/// What every thread starts with.
struct Entry<'p> {
    pc: Pc,
    registers: Vec<Value>,
    /// The aggregate parameters, and their bytes.
    copies: Vec<&'p Slot>,
    stack: Vec<u8>,
}

impl<'p> Entry<'p> {
    fn new(simulator: &'p Simulator, input: &Input, device: &Device) -> Entry<'p> {
        let code = &simulator.code;
        let routine = code.routines[code.kernel.index()].as_ref().expect("the kernel is compiled first");
        let mut entry =
            Entry { pc: routine.entry, registers: routine.registers.clone(), copies: Vec::new(), stack: Vec::new() };
        // A thread with no registers would look as if it had not started.
        entry.registers.push(Value::default());
        let value_of = |leaf: &Leaf| match input.scalars.get(&leaf.path) {
            Some(&value) => leaf.ty.wrap(value),
            None if leaf.ty == Type::Ptr => device.pointer(&leaf.path),
            None => 0,
        };
        let vars = &simulator.program.function(code.kernel).params;
        for ((param, leaves), var) in simulator.kernel.params.iter().zip(&simulator.leaves).zip(vars) {
            entry.registers[var.index()] =
                Value::exact(match leaves.first().filter(|_| param.shape.scalar().is_some()) {
                    Some(leaf) => value_of(leaf),
                    None => {
                        let start = entry.stack.len();
                        entry.stack.resize(start + param.shape.bytes().min(execute::MAX_STACK_BYTES + 1) as usize, 0);
                        for leaf in leaves {
                            let bytes = entry
                                .stack
                                .iter_mut()
                                .skip(start + leaf.offset as usize)
                                .take(leaf.ty.bytes() as usize);
                            bytes.zip(value_of(leaf).to_le_bytes()).for_each(|(byte, new)| *byte = new);
                        }
                        entry.copies.push(&simulator.copies[entry.copies.len()]);
                        pointer::start(pointer::LOCAL + entry.copies.len() as u32 - 1)
                    }
                });
        }
        entry
    }
}

impl<'p> World<'p> {
    fn new(simulator: &'p Simulator, input: &'p Input, options: &'p Options) -> World<'p> {
        let code = &simulator.code;
        let device = Device::new(simulator, input);
        let lock_step = options.warp_sync.filter(|&width| width > 1);
        let (level, watch_barriers) = (options.level, options.watch_barriers);
        World {
            simulator,
            code,
            input,
            options,
            entry: Rc::new(Entry::new(simulator, input, &device)),
            device,
            time: GridTime { level, lock_step, watch_barriers, stamp: 0, past: Clock::default(), barrier_stamp: 0 },
            released: FxHashMap::default(),
            departed: Vec::new(),
            taint: 0,
            findings: findings::Findings::new(&code.spans, input.block),
            tracer: None,
            barriers: BTreeMap::new(),
            statistics: Statistics::default(),
            obstacle: None,
            exclusion: None,
            unchecked_assumption: false,
            assumptions_passed: 0,
            comparisons: Default::default(),
            inventions: 0,
            inputs_read: 0,
            regions: FxHashMap::default(),
            reachable: FxHashMap::default(),
            may_assume: FxHashMap::default(),
            strides: if lock_step.is_some() { code.strides() } else { Vec::new() },
        }
    }

    fn span(&self, place: Place) -> Span {
        self.code.spans[place as usize]
    }
}

struct Block<'p> {
    state: BlockState,
    threads: Vec<Thread<'p>>,
}

/// What the threads of a block share.
struct BlockState {
    /// Its place in the order in which blocks started.
    number: u32,
    shared: Vec<Object>,
    time: BlockTime,
    /// On all that its threads do from here on.
    taint: Taint,
    last_barrier: Option<Place>,
    last_barrier_needed: bool,
}

impl<'p> Block<'p> {
    fn new(world: &mut World<'p>, index: [u32; 3]) -> Block<'p> {
        let (input, program) = (world.input, world.simulator.program);
        let count = input.threads_per_block() as usize;
        let threads = (0..count).map(|number| {
            let thread = unflatten(number as u64, input.block);
            let focus = world.options.focus.contains(&ThreadId { block: index, thread });
            let builtins = [thread, index, input.block, input.grid];
            Thread { focus, ..Thread::new(number, builtins, world.code.kernel, world.entry.pc) }
        });
        let threads = threads.collect();
        world.statistics.steps += count as u64 * 4;
        world.findings.names.blocks.push(index);
        let state = BlockState {
            number: world.findings.names.blocks.len() as u32 - 1,
            shared: world.code.layout.shared.iter().map(|&id| Object::shared(id, program.global(id), input)).collect(),
            time: BlockTime { past: vec![0; count], older_past: vec![0; count], barrier_stamp: 0 },
            taint: 0,
            last_barrier: None,
            last_barrier_needed: false,
        };
        Block { state, threads }
    }

    fn footprint(&self) -> u64 {
        self.state.shared.iter().map(Object::footprint).chain(self.threads.iter().map(Thread::footprint)).sum()
    }
}

/// The object of a region in shared, global or constant memory.
#[inline]
fn object<'a>(device: &'a mut Device, shared: &'a mut [Object], region: u32) -> Option<&'a mut Object> {
    match region {
        pointer::DEVICE.. => device.objects.get_mut((region - pointer::DEVICE) as usize),
        _ => shared.get_mut(region.checked_sub(pointer::SHARED)? as usize),
    }
}

fn span_of(objects: &[Object]) -> u64 {
    objects.iter().map(|object| object.extent.1.saturating_sub(object.extent.0).max(0) as u64).sum()
}
