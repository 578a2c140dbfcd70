//! The bounds of the unknowns, and why each one holds.

use crate::ladder::system::{INFINITY, LIMIT, Range};
use std::ops::{Neg, Not};

const NO_EVENT: u32 = u32::MAX;

/// An unknown, or its negation. An upper bound is a lower bound of the other side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side(u32);

/// That the side is at least so large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bound {
    pub side: Side,
    pub least: i128,
}

#[derive(Clone, Copy)]
pub enum Reason {
    Decision,
    Clause(u32),
    Sum(u32),
    /// A stretch of the store's premises.
    Premises(u32, u32),
}

#[derive(Clone, Copy)]
pub struct Event {
    pub side: Side,
    pub reason: Reason,
    /// How many decisions stood at the time.
    pub level: u32,
    before: i128,
    /// The side's event before this one.
    previous: u32,
}

/// The reason demands a bound of this side that the other side excludes.
pub struct Clash(pub Side, pub Reason);

#[derive(Default)]
pub struct Store {
    lows: Vec<i128>,
    /// What is known with no decision.
    certain: Vec<i128>,
    latest: Vec<u32>,
    pub trail: Vec<Event>,
    premises: Vec<Bound>,
    /// For each decision, the lengths of `trail` and `premises` before it.
    levels: Vec<(usize, usize)>,
    /// The same on every run.
    pub steps: u64,
}

impl Side {
    pub fn of_unknown(number: usize) -> Side {
        Side(2 * number as u32)
    }

    pub fn unknown(self) -> usize {
        self.index() / 2
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn at_least(self, least: i128) -> Bound {
        Bound { side: self, least }
    }

    pub fn at_most(self, most: i128) -> Bound {
        Bound { side: -self, least: -most }
    }
}

impl Neg for Side {
    type Output = Side;

    fn neg(self) -> Side {
        Side(self.0 ^ 1)
    }
}

impl Not for Bound {
    type Output = Bound;

    fn not(self) -> Bound {
        self.side.at_most(self.least - 1)
    }
}

impl Store {
    pub fn add(&mut self, range: Range) -> Side {
        let side = Side(self.lows.len() as u32);
        self.lows.extend([range.low, -range.high]);
        self.certain.extend([range.low, -range.high]);
        self.latest.extend([NO_EVENT; 2]);
        side
    }

    /// `-INFINITY` if there is none.
    pub fn low(&self, side: Side) -> i128 {
        self.lows[side.index()]
    }

    pub fn high(&self, side: Side) -> i128 {
        -self.low(-side)
    }

    pub fn certain_low(&self, side: Side) -> i128 {
        self.certain[side.index()]
    }

    pub fn value(&self, side: Side) -> Option<i128> {
        Some(self.low(side)).filter(|&low| low == self.high(side))
    }

    pub fn current(&self, side: Side) -> Bound {
        side.at_least(self.low(side))
    }

    pub fn holds(&self, bound: Bound) -> bool {
        self.low(bound.side) >= bound.least
    }

    pub fn fails(&self, bound: Bound) -> bool {
        self.high(bound.side) < bound.least
    }

    pub fn level(&self) -> usize {
        self.levels.len()
    }

    /// The bound must neither hold nor fail yet.
    pub fn decide(&mut self, bound: Bound) {
        self.levels.push((self.trail.len(), self.premises.len()));
        self.record(bound, Reason::Decision);
    }

    /// For a bound that follows exactly, as the last one of a clause does.
    pub fn imply(&mut self, bound: Bound, reason: Reason) -> Result<(), Clash> {
        if self.fails(bound) {
            return Err(Clash(bound.side, reason));
        }
        if !self.holds(bound) {
            self.record(bound, reason);
        }
        Ok(())
    }

    /// For a bound that was computed, and may be too large to keep.
    pub fn infer(&mut self, Bound { side, least }: Bound, reason: Reason) -> Result<(), Clash> {
        if least < -LIMIT { Ok(()) } else { self.imply(side.at_least(least.min(LIMIT)), reason) }
    }

    /// The premises must hold, and imply the bound.
    pub fn infer_from(&mut self, bound: Bound, premises: &[Bound]) -> Result<(), Clash> {
        if self.holds(bound) {
            return Ok(());
        }
        debug_assert!(premises.iter().all(|&premise| self.holds(premise) && premise.least > -INFINITY));
        let start = self.premises.len() as u32;
        self.premises.extend_from_slice(premises);
        self.infer(bound, Reason::Premises(start, self.premises.len() as u32))
    }

    pub fn premises(&self, start: u32, end: u32) -> &[Bound] {
        &self.premises[start as usize..end as usize]
    }

    fn record(&mut self, Bound { side, least }: Bound, reason: Reason) {
        let before = std::mem::replace(&mut self.lows[side.index()], least);
        let previous = std::mem::replace(&mut self.latest[side.index()], self.trail.len() as u32);
        self.trail.push(Event { side, reason, level: self.level() as u32, before, previous });
        if self.levels.is_empty() {
            self.certain[side.index()] = least;
        }
        self.steps += 2;
    }

    /// The position of the event that first made the bound hold; `None` if it holds with no decision.
    pub fn cause(&mut self, bound: Bound) -> Option<usize> {
        assert!(self.holds(bound), "a premise does not hold");
        if self.certain_low(bound.side) >= bound.least {
            return None;
        }
        let mut position = self.latest[bound.side.index()] as usize;
        while self.trail[position].before >= bound.least {
            position = self.trail[position].previous as usize;
            self.steps += 1;
        }
        Some(position)
    }

    /// Undoes the event at this position, and all later ones.
    pub fn rewind(&mut self, position: usize) {
        for event in self.trail.drain(position..).rev() {
            (self.lows[event.side.index()], self.latest[event.side.index()]) = (event.before, event.previous);
        }
    }

    /// Keeps only so many decisions.
    pub fn retreat(&mut self, level: usize) {
        if let Some(&(events, premises)) = self.levels.get(level) {
            self.rewind(events.min(self.trail.len()));
            self.premises.truncate(premises);
            self.levels.truncate(level);
        }
    }
}
