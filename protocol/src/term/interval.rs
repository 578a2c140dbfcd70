//! Bounds on terms, computed as they are built.

use super::{Term, Terms};
use jaminan::{Op, Type};

/// From `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

/// Far beyond every type, and far below where sums of `i128` overflow.
const HUGE: i128 = 1 << 100;

impl Interval {
    pub fn of(ty: Type) -> Interval {
        let (low, high) = ty.range();
        Interval { low, high }
    }

    pub fn point(number: i128) -> Interval {
        Interval { low: number, high: number }
    }

    pub fn contains(self, number: i128) -> bool {
        (self.low..=self.high).contains(&number)
    }

    pub fn is_within(self, other: Interval) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The common part; all of `limits` if there is none.
    pub(super) fn clamp(self, limits: Interval) -> Interval {
        let common = Interval { low: self.low.max(limits.low), high: self.high.min(limits.high) };
        if common.low <= common.high { common } else { limits }
    }

    fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// For an operation that is monotone in each operand.
    fn corners(self, other: Interval, op: impl Fn(i128, i128) -> i128) -> Interval {
        let corner = |a, b| Interval::point(op(a, b).clamp(-HUGE, HUGE));
        corner(self.low, other.low)
            .hull(corner(self.low, other.high))
            .hull(corner(self.high, other.low))
            .hull(corner(self.high, other.high))
    }
}

impl Terms {
    /// Bounds for `op(operands)`, as `Node::bounds` keeps them.
    pub(super) fn bounds_of(&self, ty: Type, op: Op, operands: &[Term]) -> Interval {
        let whole = Interval::of(ty);
        if ty.is_float() || self.ty(operands[0]).is_float() {
            return whole;
        }
        // Sums are reordered, so a part may overflow where the source's did not: their bounds are never clamped.
        let unbounded = ty.is_signed() && ty.bits() >= 32 && matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Neg);
        let bounds = |term: Term| if unbounded { self.nodes[term.index()].bounds } else { self.range(term) };
        let (a, b) = (bounds(operands[0]), bounds(operands[operands.len().min(2) - 1]));
        let natural = |high| Interval { low: 0, high };
        let result = match op {
            Op::Add => a.corners(b, |x, y| x + y),
            Op::Sub => a.corners(b, |x, y| x - y),
            Op::Mul => a.corners(b, i128::saturating_mul),
            Op::Neg => a.corners(a, |x, _| -x),
            Op::Div if !b.contains(0) => a.corners(b, |x, y| x / y),
            Op::Rem if !b.contains(0) => {
                let most = b.low.abs().max(b.high.abs()) - 1;
                Interval { low: a.low.clamp(-most, 0), high: a.high.clamp(0, most) }
            }
            Op::Div | Op::Rem if a.low >= 0 && b.low >= 0 => natural(a.high),
            Op::Shl if b.high < 63 => a.corners(b, |x, y| x.saturating_mul(1 << y)),
            Op::Shr => a.corners(b, |x, y| x >> y.min(64)),
            Op::And if a.low >= 0 && b.low >= 0 => natural(a.high.min(b.high)),
            Op::And if a.low >= 0 || b.low >= 0 => natural(if a.low >= 0 { a.high } else { b.high }),
            Op::Or | Op::Xor if a.low >= 0 && b.low >= 0 => {
                natural((a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            Op::Min => a.corners(b, i128::min),
            Op::Max => a.corners(b, i128::max),
            Op::Select => b.hull(bounds(operands[2])),
            Op::Convert => a,
            Op::Popcount | Op::LeadingZeros | Op::TrailingZeros => natural(ty.bits().into()),
            _ => whole,
        };
        if unbounded || result.is_within(whole) { result } else { whole }
    }
}
