//! What the normal form of an address says of it with no condition at all. That parts most pairs of an unrolled loop.

use super::Ladder;
use super::system::Range;
use num_integer::gcd;
use protocol::{Term, Terms};

/// The bytes that an access may touch: stretches of one length, a multiple of `step` from `start`, within `range`.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    start: i128,
    step: i128,
    length: i128,
    range: Range,
}

impl Ladder {
    pub fn strided(&mut self, terms: &Terms, offset: Term, bytes: Term) -> Strided {
        let (offset, length) = (self.encoder.observed(terms, offset), terms.range(bytes).high);
        let range = self.encoder.system.range(&offset) + Range::new(0, length - 1);
        Strided { start: offset.constant(), step: offset.variable_part().content(), length, range }
    }
}

impl Strided {
    pub fn may_overlap(&self, other: &Strided) -> bool {
        let step = if self.step == other.step { self.step } else { gcd(self.step, other.step) };
        // The distance from the start of one of ours to that of the other's next.
        let ahead = (other.start - self.start).checked_rem_euclid(step);
        !self.range.meet(other.range).is_empty()
            && ahead.is_none_or(|ahead| ahead < self.length || step - ahead < other.length)
    }
}
