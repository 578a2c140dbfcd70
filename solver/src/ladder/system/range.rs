//! Intervals of unbounded integers.

use protocol::Interval;
use std::ops::{Add, Mul, Neg};

/// Stands for "no bound".
pub const INFINITY: i128 = 1 << 120;
/// Bounds beyond this are weakened, so that no sum overflows.
pub const LIMIT: i128 = 1 << 110;

/// From `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const ALL: Range = Range { low: -INFINITY, high: INFINITY };

    pub fn new(low: i128, high: i128) -> Range {
        Range {
            low: if low < -LIMIT { -INFINITY } else { low.min(LIMIT) },
            high: if high > LIMIT { INFINITY } else { high.max(-LIMIT) },
        }
    }

    pub fn point(number: i128) -> Range {
        Range::new(number, number)
    }

    pub fn at_least(low: i128) -> Range {
        Range::new(low, INFINITY)
    }

    pub fn at_most(high: i128) -> Range {
        Range::new(-INFINITY, high)
    }

    pub fn as_point(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn is_finite(self) -> bool {
        self.magnitude() < INFINITY
    }

    pub fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }

    pub fn contains(self, number: i128) -> bool {
        self.low <= number && number <= self.high
    }

    pub fn is_within(self, other: Range) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn nearest_zero(self) -> i128 {
        0.max(self.low).min(self.high)
    }

    pub fn meet(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn hull(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The integers whose product with `factor` lies in this range.
    pub fn unscale(self, factor: i128) -> Range {
        if factor < 0 {
            return (-self).unscale(-factor);
        }
        Range { low: -floor(-self.low, factor), high: floor(self.high, factor) }
    }

    /// The quotients by a positive number, rounded down.
    pub fn floor_div(self, divisor: i128) -> Range {
        Range { low: floor(self.low, divisor), high: floor(self.high, divisor) }
    }
}

fn floor(bound: i128, divisor: i128) -> i128 {
    if divisor == 1 || bound.abs() == INFINITY { bound } else { bound.div_euclid(divisor) }
}

impl From<Interval> for Range {
    fn from(interval: Interval) -> Range {
        Range::new(interval.low, interval.high)
    }
}

impl Add for Range {
    type Output = Range;

    fn add(self, other: Range) -> Range {
        Range::new(self.low + other.low, self.high + other.high)
    }
}

impl Neg for Range {
    type Output = Range;

    fn neg(self) -> Range {
        Range { low: -self.high, high: -self.low }
    }
}

impl Mul for Range {
    type Output = Range;

    fn mul(self, other: Range) -> Range {
        let (a, b) = (self.low.saturating_mul(other.low), self.low.saturating_mul(other.high));
        let (c, d) = (self.high.saturating_mul(other.low), self.high.saturating_mul(other.high));
        Range::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }
}
