//! Happens-before. Each thread counts its synchronisations in ticks; a clock says, for some threads, the tick below
//! which their accesses are past. Barriers keep plain arrays, so only kernels with fences pay for whole clocks.

use super::{BlockState, World};
use crate::memory::shadow::{Order, Record};
use crate::{AccessKind, Doubt, Level};
use jaminan::{Scope, WARP_SIZE};
use std::collections::BTreeMap;
use std::rc::Rc;

pub(super) const LANES: usize = WARP_SIZE as usize;

/// For some blocks, by number, a tick for each thread.
#[derive(Clone, Default)]
pub(super) struct Clock(BTreeMap<u32, Rc<[u32]>>);

impl Clock {
    pub fn of_block(block: u32, ticks: Rc<[u32]>) -> Clock {
        Clock(BTreeMap::from([(block, ticks)]))
    }

    #[inline]
    fn covers(&self, record: &Record) -> bool {
        !self.0.is_empty() && self.0.get(&record.block).is_some_and(|ticks| record.tick < ticks[record.thread as usize])
    }

    /// Returns the work done, in steps.
    pub fn join(&mut self, other: &Clock) -> u64 {
        let mut work = 0;
        for (block, theirs) in &other.0 {
            let ours = self.0.entry(*block).or_insert_with(|| theirs.clone());
            work += 1;
            if !Rc::ptr_eq(ours, theirs) {
                *ours = ours.iter().zip(theirs.iter()).map(|(a, b)| *a.max(b)).collect();
                work += theirs.len() as u64 / 16;
            }
        }
        work
    }
}

/// What a thread has to do with hand-offs. Barriers pool it among the threads that pass them.
#[derive(Clone, Default)]
pub(super) struct HandOffs {
    /// Ordered before the thread by a release that it has acquired.
    acquired: Clock,
    /// The same for any release that it has read, and for those of them that came from its own block.
    seen: Clock,
    seen_in_block: Clock,
    /// What its next atomic or volatile write releases to its own block, and to all.
    for_block: Clock,
    for_grid: Clock,
}

/// What has been released through one address.
#[derive(Default)]
pub(super) struct Released {
    to_grid: Clock,
    to_block: BTreeMap<u32, Clock>,
}

impl HandOffs {
    pub fn join(&mut self, other: &HandOffs) -> u64 {
        self.acquired.join(&other.acquired)
            + self.seen.join(&other.seen)
            + self.seen_in_block.join(&other.seen_in_block)
            + self.for_block.join(&other.for_block)
            + self.for_grid.join(&other.for_grid)
    }

    pub fn has_fenced(&self) -> bool {
        !self.for_block.0.is_empty()
    }

    /// `past` is what the thread's own block has done before the fence.
    pub fn fence(&mut self, scope: Scope, mut past: Clock) -> u64 {
        let mut work = past.join(&self.seen);
        work += self.acquired.join(if scope == Scope::Grid { &self.seen } else { &self.seen_in_block });
        work += self.for_block.join(&past);
        if scope == Scope::Grid {
            self.for_grid = self.for_block.clone();
        }
        work
    }

    pub fn read(&mut self, released: &Released, block: u32, scope: Scope) -> u64 {
        let near = released.to_block.get(&block).map_or(0, |near| self.seen.join(near) + self.seen_in_block.join(near));
        near + if scope == Scope::Grid { self.seen.join(&released.to_grid) } else { 0 }
    }

    pub fn write(&self, released: &mut Released, block: u32, scope: Scope) -> u64 {
        let near = released.to_block.entry(block).or_default().join(&self.for_block);
        near + if scope == Scope::Grid { released.to_grid.join(&self.for_grid) } else { 0 }
    }
}

/// One thread's view of the past.
#[derive(Default)]
pub(super) struct Time {
    pub tick: u32,
    /// For the lanes of its warp, through warp barriers.
    pub lanes: [u32; LANES],
    /// Lanes that a warp barrier named after they had exited.
    pub exited_lanes: u32,
    pub hand_offs: Option<Rc<HandOffs>>,
}

impl Time {
    pub fn hand_offs_mut(&mut self) -> &mut HandOffs {
        Rc::make_mut(self.hand_offs.get_or_insert_default())
    }
}

/// What the run as a whole contributes to the order.
pub(super) struct GridTime {
    pub level: Level,
    pub lock_step: Option<u32>,
    pub watch_barriers: bool,
    pub stamp: u32,
    /// As of the last grid barrier.
    pub past: Clock,
    pub barrier_stamp: u32,
}

/// The order that a block's barriers give.
pub(super) struct BlockTime {
    /// For each thread, as of the last barrier.
    pub past: Vec<u32>,
    /// The same, as of the last barrier at another place than the last one.
    pub older_past: Vec<u32>,
    pub barrier_stamp: u32,
}

/// How an earlier access stands to one that is being made.
#[inline]
pub(super) fn order(grid: &GridTime, block: &BlockTime, time: &Time, access: &Record, earlier: &Record) -> Order {
    let mut exited = earlier.stamp < grid.barrier_stamp;
    if earlier.block == access.block {
        let (theirs, ours) = (usize::from(earlier.thread), usize::from(access.thread));
        if theirs == ours || grid.level == Level::Grid {
            return Order::Before;
        }
        if grid.lock_step.is_some_and(|width| theirs / width as usize == ours / width as usize)
            && earlier.tick != Record::IN_FLIGHT
        {
            let one_statement = earlier.stamp == access.stamp && earlier.place == access.place;
            return if one_statement && access.kind == AccessKind::Write {
                Order::Unordered(None)
            } else {
                Order::Before
            };
        }
        let same_warp = theirs / LANES == ours / LANES;
        if same_warp && earlier.tick < time.lanes[theirs % LANES] {
            return Order::Before;
        }
        if earlier.tick < block.past[theirs] {
            let alone = grid.watch_barriers && earlier.tick >= block.older_past[theirs];
            return if alone { Order::ByLastBarrier } else { Order::Before };
        }
        exited |= earlier.stamp < block.barrier_stamp || (same_warp && time.exited_lanes >> (theirs % LANES) & 1 != 0);
    } else if grid.level == Level::Block || grid.past.covers(earlier) {
        return Order::Before;
    }
    match &time.hand_offs {
        Some(hand_offs) if hand_offs.acquired.covers(earlier) => Order::Before,
        Some(hand_offs) if hand_offs.seen.covers(earlier) => Order::Unordered(Some(Doubt::MissingAcquire)),
        _ => Order::Unordered((exited && earlier.tick != Record::IN_FLIGHT).then_some(Doubt::ExitedThread)),
    }
}

/// Releases all that happens before the thread's fence, and acquires what it has seen.
pub(super) fn fence(world: &mut World, block: &BlockState, thread: usize, time: &mut Time, scope: Scope) {
    time.tick += 1;
    let mut ticks = block.time.past.clone();
    let warp = thread / LANES * LANES;
    ticks[warp..].iter_mut().zip(time.lanes).for_each(|(tick, lane)| *tick = lane.max(*tick));
    ticks[thread] = time.tick;
    if let Some(width) = world.time.lock_step.map(|width| width as usize) {
        // Lanes in lock step keep no clocks for each other, so count all that they do up to their next tick as past.
        let mates = ticks.iter_mut().enumerate().skip(thread / width * width).take(width);
        mates.filter(|(mate, _)| *mate != thread).for_each(|(_, tick)| *tick = time.tick.max(*tick + 1));
    }
    world.statistics.steps += ticks.len() as u64 / 16;
    world.statistics.steps += time.hand_offs_mut().fence(scope, Clock::of_block(block.number, ticks.into()));
}
