//! Warp barriers, shuffles and votes.

use super::clock::LANES;
use super::thread::{State, Thread};
use super::{BlockState, World};
use crate::DivergenceKind;
use crate::code::{Code, Effects, Meeting, Trade, TradeKind};
use crate::value::{DIVERGED, UNDEFINED, Value};

fn lanes_in(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

fn lanes_where(warp: &[Thread], test: impl Fn(&Thread) -> bool) -> u32 {
    warp.iter().enumerate().fold(0, |mask, (lane, thread)| mask | u32::from(test(thread)) << lane)
}

fn meeting_of(code: &Code, thread: &Thread) -> Option<Meeting> {
    match thread.state {
        State::AtMeeting(index) => Some(code.meetings[index as usize]),
        _ => None,
    }
}

/// Lanes meet if they agree on this, wherever they are in the program.
fn request(code: &Code, thread: &Thread) -> Option<(u32, Option<std::mem::Discriminant<TradeKind>>)> {
    let meeting = meeting_of(code, thread)?;
    Some((thread.get(meeting.mask?).bits as u32, meeting.trade.map(|trade| std::mem::discriminant(&trade.kind))))
}

/// The live lanes that a waiting lane names and that are not there with it.
fn missing_lanes(code: &Code, warp: &[Thread], lane: usize) -> Option<u32> {
    let wanted = request(code, &warp[lane])?;
    Some(wanted.0 & lanes_where(warp, |other| other.state != State::Exited && request(code, other) != Some(wanted)))
}

/// Holds every meeting whose lanes have all come. Returns whether there was one.
pub(super) fn hold_meetings<'p>(world: &mut World<'p>, block: &mut BlockState, warp: &mut [Thread<'p>]) -> bool {
    let code = world.code;
    let mut held = false;
    let mut undecided = lanes_where(warp, |thread| matches!(thread.state, State::AtMeeting(_)));
    while let Some(lane) = lanes_in(undecided).next() {
        undecided &= !(1 << lane);
        let Some(wanted @ (mask, _)) = request(code, &warp[lane]) else { continue };
        // It is undefined for a lane to be missing from its own mask; it then meets nobody.
        let named = mask >> lane & 1 != 0;
        let present =
            if named { mask & lanes_where(warp, |other| request(code, other) == Some(wanted)) } else { 1 << lane };
        undecided &= !present;
        if !named {
            hold(world, block, warp, present, UNDEFINED);
            held = true;
        } else if missing_lanes(code, warp, lane) == Some(0) {
            excuse_exited(world, block, warp, present, mask & lanes_where(warp, |other| other.state == State::Exited));
            hold(world, block, warp, present, 0);
            held = true;
        }
    }
    held || hold_unmasked(world, block, warp)
}

/// With no mask, those take part that are at the earliest such exchange once no lane can move.
fn hold_unmasked<'p>(world: &mut World<'p>, block: &mut BlockState, warp: &mut [Thread<'p>]) -> bool {
    let unmasked = |thread: &&Thread| meeting_of(world.code, thread).is_some_and(|meeting| meeting.mask.is_none());
    let Some(first) = warp.iter().filter(unmasked).min_by(|a, b| a.position().cmp(b.position())) else { return false };
    let behind = |other: &Thread| {
        other.state == State::Stuck || (other.state == State::Ready && other.position().le(first.position()))
    };
    if warp.iter().any(behind) {
        return false;
    }
    let present = lanes_where(warp, |other| other.state == first.state && other.is_beside(first));
    hold(world, block, warp, present, 0);
    true
}

fn trace_lanes(world: &mut World, warp: &[Thread]) {
    let code = world.code;
    world.trace_stances(warp, |a, b| request(code, a) == request(code, b));
}

fn excuse_exited(world: &mut World, block: &mut BlockState, warp: &mut [Thread], present: u32, exited: u32) {
    let waiting = &warp[present.trailing_zeros() as usize];
    let orders = meeting_of(world.code, waiting).is_some_and(|meeting| meeting.trade.is_none());
    let mut absent = lanes_in(exited).map(|lane| (block.number, warp[lane].number, &warp[lane].touch));
    if absent.any(|absent| world.check_absent((block.number, waiting), absent, block.taint)) {
        block.taint |= DIVERGED;
        trace_lanes(world, warp);
    }
    if orders {
        lanes_in(present).for_each(|lane| warp[lane].time.exited_lanes |= exited);
    }
}

fn hold<'p>(world: &mut World<'p>, block: &mut BlockState, warp: &mut [Thread<'p>], present: u32, taint: u8) {
    let mut trades = [None; LANES];
    for lane in lanes_in(present) {
        let meeting = meeting_of(world.code, &warp[lane]);
        trades[lane] = meeting.and_then(|meeting| meeting.trade);
        block.taint |= meeting.and_then(|meeting| meeting.mask).map_or(0, |mask| warp[lane].get(mask).taint);
    }
    let offers: [Value; LANES] =
        std::array::from_fn(|lane| trades[lane].map_or(Value::default(), |trade| warp[lane].get(trade.value)));
    if trades.iter().all(Option::is_none) {
        block.taint |= taint;
        order_memory(world, warp, present);
    }
    for lane in lanes_in(present) {
        if let Some(trade) = trades[lane] {
            let result = traded(&warp[lane], trade, &offers, present);
            warp[lane].set(trade.to, Value { taint: result.taint | taint | block.taint, ..result });
        }
        warp[lane].resume();
    }
}

fn traded(thread: &Thread, trade: Trade, offers: &[Value; LANES], present: u32) -> Value {
    let own = offers[thread.number % LANES];
    let lanes_with =
        |bits: u64| lanes_in(present).filter(|&lane| offers[lane].bits == bits).fold(0, |mask, lane| mask | 1 << lane);
    let bits = match trade.kind {
        TradeKind::Shuffle { lane } => {
            let lane = thread.get(lane);
            let source = lane.bits as usize % LANES;
            let value = if present >> source & 1 != 0 { offers[source] } else { Value { taint: UNDEFINED, ..own } };
            return Value { taint: value.taint | lane.taint, ..value };
        }
        TradeKind::Ballot => lanes_with(1),
        TradeKind::Match => lanes_with(own.bits),
        TradeKind::Reduce(op) => {
            let values = lanes_in(present).map(|lane| offers[lane].bits);
            values.reduce(|a, b| op.apply(trade.ty, trade.ty, &[a, b]).unwrap_or(0)).unwrap_or(0)
        }
    };
    Value { bits, taint: lanes_in(present).fold(0, |taint, lane| taint | offers[lane].taint) }
}

fn order_memory<'p>(world: &mut World<'p>, warp: &mut [Thread<'p>], present: u32) {
    let mut known = [0; LANES];
    for lane in lanes_in(present) {
        let time = &mut warp[lane].time;
        time.tick += 1;
        time.lanes[lane] = time.tick;
        known.iter_mut().zip(time.lanes).for_each(|(known, tick)| *known = tick.max(*known));
    }
    lanes_in(present).for_each(|lane| warp[lane].time.lanes = known);
    if world.code.effects.has(Effects::FENCE) {
        world.pool_hand_offs(warp.iter_mut().filter(|thread| present >> (thread.number % LANES) & 1 != 0));
    }
}

/// Reports the lanes that wait for each other, in a block where nothing can move.
pub(super) fn report_deadlock(world: &mut World, block: &BlockState, warp: &[Thread]) {
    for (lane, thread) in warp.iter().enumerate() {
        if let Some(other) = missing_lanes(world.code, warp, lane).and_then(|missing| lanes_in(missing).next()) {
            let mask = meeting_of(world.code, thread).and_then(|meeting| meeting.mask);
            let taint = block.taint | mask.map_or(0, |mask| thread.get(mask).taint);
            let [waiting, other] = [thread, &warp[other]].map(|thread| world.party(block.number, thread));
            world.diverge(DivergenceKind::Deadlock, waiting, other, taint);
            trace_lanes(world, warp);
        }
    }
}
