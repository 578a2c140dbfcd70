//! Block and grid barriers, and threads that fail to come to them.

use super::clock::{Clock, HandOffs, LANES};
use super::execute::place_of;
use super::findings::Party;
use super::thread::{Level, State, Thread, Touch};
use super::{Block, World};
use crate::DivergenceKind;
use crate::code::Instruction;
use crate::value::{DIVERGED, Taint, Value, doubt_of};
use jaminan::Scope;
use std::rc::Rc;

impl<'p> World<'p> {
    pub(super) fn party(&self, block: u32, thread: &Thread) -> Party {
        Party {
            block,
            thread: thread.number,
            place: place_of(self.code, thread),
            at_meeting: matches!(thread.state, State::AtMeeting(_)),
        }
    }

    /// A first divergence casts no doubt on later ones: the kernel is wrong either way.
    pub(super) fn diverge(&mut self, kind: DivergenceKind, waiting: Party, other: Party, taint: Taint) {
        self.findings.divergence(kind, waiting, other, doubt_of((taint | self.taint) & !DIVERGED));
    }

    /// Reports a thread that has exited, if it went round the place where another waits and then used memory.
    pub(super) fn check_absent(&mut self, waiting: (u32, &Thread), absent: (u32, usize, &Touch), taint: Taint) -> bool {
        let (block, number, touch) = absent;
        let Some((pc, place)) = touch.at else { return false };
        let touched = touch.levels.iter().copied().chain([Level { pc, iteration: None }]);
        // Jumps back to the head of a loop that both are in would lead to another iteration.
        let mut floor = 0;
        for (barrier, touched) in waiting.1.position().zip(touched) {
            if barrier == touched {
                floor = if barrier.iteration.is_some() { barrier.pc + 2 } else { 0 };
                continue;
            }
            let joined = touched > barrier && {
                let reachable = self.reachable.entry((barrier.pc, floor));
                reachable.or_insert_with(|| self.code.reachable(barrier.pc, floor)).contains(&touched.pc)
            };
            if joined {
                self.diverge(
                    DivergenceKind::Skipped,
                    self.party(waiting.0, waiting.1),
                    Party { block, thread: number, place, at_meeting: false },
                    taint,
                );
            }
            return joined;
        }
        false
    }

    /// Gives each of the threads what any of them has to do with hand-offs.
    pub(super) fn pool_hand_offs<'a>(&mut self, threads: impl Iterator<Item = &'a mut Thread<'p>>)
    where
        'p: 'a,
    {
        let mut views: Vec<_> = threads.map(|thread| &mut thread.time.hand_offs).collect();
        let mut pooled: Option<Rc<HandOffs>> = None;
        let mut previous = None;
        for view in views.iter().filter_map(|view| view.as_ref()) {
            if previous.replace(view).is_none_or(|previous| !Rc::ptr_eq(previous, view)) {
                self.statistics.steps += Rc::make_mut(pooled.get_or_insert_default()).join(view);
            }
        }
        views.iter_mut().for_each(|view| **view = pooled.clone());
    }

    fn count_votes(&self, threads: &mut [&mut Thread]) {
        let tally_of = |thread: &Thread| match self.code.instructions[thread.pc as usize] {
            Instruction::Barrier { tally, .. } => tally,
            _ => None,
        };
        let votes = threads.iter().filter_map(|thread| Some(thread.get(tally_of(thread)?.1)));
        let total = votes
            .fold(Value::default(), |sum, vote| Value { bits: sum.bits + vote.bits, taint: sum.taint | vote.taint });
        for thread in threads {
            if let Some((to, _)) = tally_of(thread) {
                thread.set(to, total);
            }
        }
    }

    fn release(&mut self, mut threads: Vec<&mut Thread<'p>>) {
        self.count_votes(&mut threads);
        threads.iter_mut().for_each(|thread| thread.resume());
        if self.code.effects.has(crate::code::Effects::FENCE) {
            self.pool_hand_offs(threads.into_iter());
        }
    }

    /// Lets the blocks go on, which all wait at a grid barrier.
    pub(super) fn pass_grid_barrier(&mut self, blocks: &mut [Block<'p>]) {
        let leaders = blocks.iter().filter_map(|block| Some((block.state.number, block.first_waiting()?)));
        let leaders: Vec<_> = leaders.collect();
        let taint = blocks.iter().fold(0, |taint, block| taint | block.state.taint);
        let Some(&first) = leaders.first() else { return };
        for &(block, other) in leaders.iter().filter(|(_, other)| !other.is_beside(first.1)) {
            self.diverge(DivergenceKind::OtherBarrier, self.party(first.0, first.1), self.party(block, other), taint);
            self.taint |= DIVERGED;
        }
        for (block, touch) in self.departed.clone() {
            if self.check_absent(first, (block, 0, &touch), taint) {
                self.taint |= DIVERGED;
            }
        }
        for block in blocks.iter_mut() {
            block.publish(self, |_| true);
            self.time.past.join(&Clock::of_block(block.state.number, block.state.time.past.as_slice().into()));
        }
        self.time.barrier_stamp = self.time.stamp;
        let threads = blocks.iter_mut().flat_map(|block| &mut block.threads);
        self.release(threads.filter(|thread| thread.state != State::Exited).collect());
    }
}

impl<'p> Block<'p> {
    /// Of the threads at a barrier, one that is earliest in the program.
    fn first_waiting(&self) -> Option<&Thread<'p>> {
        let waiting = self.threads.iter().filter(|thread| matches!(thread.state, State::AtBarrier(_)));
        waiting.reduce(|a, b| if !a.is_beside(b) && b.position().lt(a.position()) { b } else { a })
    }

    /// With every thread at a barrier or gone, reports those that disagree and lets the earliest go on.
    /// Returns false if all wait for the grid.
    pub(super) fn pass_barrier(&mut self, world: &mut World<'p>) -> bool {
        let Some(first) = self.first_waiting() else { return false };
        let (number, taint) = (self.state.number, self.state.taint);
        let waiting = world.party(number, first);
        let is_beside = |other: &Thread| {
            let mut warp =
                self.threads[other.number / LANES * LANES..].iter().take_while(|_| world.options.pair_split_barriers);
            let leader = warp.find(|mate| mate.state == first.state);
            other.state == first.state && other.is_beside(leader.unwrap_or(first))
        };
        let beside: Vec<bool> = self.threads.iter().map(is_beside).collect();
        let (mut split, mut skipped) = (false, false);
        for other in self.threads.iter().filter(|other| !beside[other.number]) {
            if other.state != State::Exited {
                world.diverge(DivergenceKind::OtherBarrier, waiting, world.party(number, other), taint);
                split = true;
            } else if !skipped {
                skipped = world.check_absent((number, first), (number, other.number, &other.touch), taint);
            }
        }
        let for_grid = first.state == State::AtBarrier(Scope::Grid);
        if split || skipped {
            world.trace_stances(&self.threads, |a, b| a.state == b.state && a.is_beside(b));
            self.state.taint |= DIVERGED;
        }
        if for_grid && !split {
            return false;
        }
        if world.time.watch_barriers && self.state.last_barrier != Some(waiting.place) {
            self.settle_last_barrier(world);
            self.state.time.older_past.clone_from(&self.state.time.past);
            self.state.last_barrier = Some(waiting.place);
        }
        self.publish(world, |thread| beside[thread]);
        world.release(self.threads.iter_mut().filter(|thread| beside[thread.number]).collect());
        true
    }

    pub(super) fn settle_last_barrier(&mut self, world: &mut World) {
        if let Some(place) = self.state.last_barrier {
            *world.barriers.entry(world.span(place)).or_default() |=
                std::mem::take(&mut self.state.last_barrier_needed);
        }
    }

    /// Puts in the block's past all that the arriving threads have done, or know to be done.
    fn publish(&mut self, world: &mut World, arrives: impl Fn(usize) -> bool) {
        world.time.stamp += 1;
        world.statistics.steps += self.threads.len() as u64 / 4;
        let time = &mut self.state.time;
        time.barrier_stamp = world.time.stamp;
        for (warp, past) in self.threads.chunks_mut(LANES).zip(time.past.chunks_mut(LANES)) {
            let incomplete = warp.iter().any(|thread| thread.state == State::Exited);
            for thread in warp.iter_mut().filter(|thread| thread.state != State::Exited && arrives(thread.number)) {
                thread.time.tick += 1;
                past[thread.number % LANES] = thread.time.tick;
                if incomplete {
                    past.iter_mut().zip(thread.time.lanes).for_each(|(tick, known)| *tick = known.max(*tick));
                }
            }
        }
    }
}
