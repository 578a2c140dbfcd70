//! Bit operations on integers in two's complement of unbounded width.

use super::{Division, Formula, Meaning, Poly, Range, System};
use jaminan::Op;

/// A mask with more runs of ones than this costs too many divisions.
const MAX_RUNS: u32 = 8;

/// The number of bits of a natural number.
fn width(number: i128) -> u32 {
    128 - number.leading_zeros()
}

/// `And`, `Or` or `Xor` of two numbers.
pub fn bitwise_value(op: Op, a: i128, b: i128) -> i128 {
    match op {
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    }
}

impl System {
    /// `a & b`, `a | b` or `a ^ b`.
    pub fn bitwise(&mut self, op: Op, a: &Poly, b: &Poly) -> Poly {
        if let (Op::Or | Op::Xor, Some(mask @ ..0)) = (op, b.as_constant()) {
            // `a | m` is `(a & !m) + m`, and `a ^ m` is `!(a ^ !m)`.
            let inverse = self.bitwise(if op == Op::Or { Op::And } else { op }, a, &(!mask).into());
            return if op == Op::Or { &inverse + mask } else { &-&inverse + -1 };
        }
        match self.exact_and(op, a, b).or_else(|| self.exact_and(op, b, a)) {
            Some(both) => from_and(op, a, b, &both),
            None => self
                .split_bitwise(op, a, b)
                .or_else(|| self.split_bitwise(op, b, a))
                .unwrap_or_else(|| self.opaque(op, a, b)),
        }
    }

    /// `value & mask`, where divisions give it.
    fn exact_and(&mut self, op: Op, value: &Poly, mask: &Poly) -> Option<Poly> {
        if self.possible_ones(value) & self.possible_ones(mask) == 0 {
            return Some(0.into());
        }
        if let Some(mask) = mask.as_constant() {
            return self.masked(value, mask);
        }
        if self.is_power(&(mask + 1)) {
            return Some(self.divide_down(value, &(mask + 1)).1);
        }
        if self.is_power(&-mask) {
            return Some(value - &self.divide_down(value, &-mask).1);
        }
        // The lemmas about an opaque `x ^ 2^k` prove more than its products would.
        if op == Op::Xor || !self.is_power(mask) {
            return None;
        }
        if let (Some(bits), Some(Meaning::Power(exponent))) =
            (value.as_constant(), mask.as_var().map(|var| self.meaning(var)).as_deref())
        {
            let set = self.has_bit(bits, exponent);
            return Some(self.choice(set, mask, &0.into()));
        }
        let shifted = self.divide_down(value, mask).0;
        let bit = self.divide_by(&shifted, 2).1;
        Some(self.product(&bit, mask))
    }

    /// Whether the polynomial is always 0 or a power of two.
    fn is_power(&self, poly: &Poly) -> bool {
        let [(monomial, coefficient)] = poly.terms() else { return false };
        let powers = monomial.factors().iter().all(|&var| match &*self.variable(var).meaning {
            Meaning::Power(_) => true,
            Meaning::Quotient(Division { dividend, divisor, .. }) => {
                self.range(divisor).low > 0 && self.is_power(divisor) && self.is_power(dividend)
            }
            _ => false,
        });
        powers && *coefficient > 0 && coefficient.count_ones() == 1
    }

    /// Whether bit number `place` of a constant is set.
    pub fn has_bit(&mut self, bits: i128, place: &Poly) -> Formula {
        let set: Vec<i128> = (0..=64).filter(|place| bits >> place & 1 == 1).collect();
        let runs = set.chunk_by(|a, b| a + 1 == *b).map(|run| match run[run.len() - 1] {
            64 => Range::at_least(run[0]),
            last => Range::new(run[0], last),
        });
        let runs: Vec<Formula> = runs.map(|run| self.within(place, run)).collect();
        self.any(runs)
    }

    fn masked(&mut self, value: &Poly, mask: i128) -> Option<Poly> {
        if mask < 0 {
            // As a multiple of a power of two, the upper part shows that its low bits are clear.
            let unit = 1 << Some(width(!mask)).filter(|&width| width <= 64)?;
            let (upper, lower) = self.divide_by(value, unit);
            return Some(&self.scale(&upper, unit) + &self.masked(&lower, mask & (unit - 1))?);
        }
        let range = self.range(value);
        let mut mask = if range.low >= 0 { mask & ((1 << width(range.high)) - 1) } else { mask };
        if (mask & !(mask << 1)).count_ones() > MAX_RUNS || width(mask) > 64 {
            return None;
        }
        let (mut rest, mut place, mut sum) = (value.clone(), 0, Poly::default());
        while mask != 0 {
            let zeros = mask.trailing_zeros();
            let ones = (mask >> zeros).trailing_ones();
            let shifted = self.divide_by(&rest, 1 << zeros).0;
            let (higher, field) = self.divide_by(&shifted, 1 << ones);
            sum = &sum + &self.scale(&field, 1 << (place + zeros));
            (rest, place, mask) = (higher, place + zeros + ones, mask >> (zeros + ones));
        }
        Some(sum)
    }

    /// A mask of the bits that can be set.
    fn possible_ones(&self, poly: &Poly) -> i128 {
        let smear = |poly: &Poly| match (poly.as_constant(), self.range(poly)) {
            (Some(number), _) => number,
            (_, range) if range.low >= 0 && range.is_finite() => {
                ((1 << width(range.high)) - 1) & (-1 << poly.content().trailing_zeros())
            }
            _ => -1 << poly.content().trailing_zeros(),
        };
        let mut fields = poly.terms().iter().map(|&term| smear(&[term].into_iter().collect()));
        fields.try_fold(0, |all, field| (all & field == 0).then_some(all | field)).unwrap_or(-1) & smear(poly)
    }

    /// Where `narrow` has few bits, the higher ones of `wide` pass by the operation.
    fn split_bitwise(&mut self, op: Op, wide: &Poly, narrow: &Poly) -> Option<Poly> {
        let (outer, inner) = (self.range(wide), self.range(narrow));
        if inner.low < 0 || inner.high >= 1 << 16 || outer.is_within(Range::new(0, (1 << width(inner.high)) - 1)) {
            return None;
        }
        let low = self.divide_by(wide, 1 << width(inner.high)).1;
        let mixed = self.opaque(op, &low, narrow);
        Some(if op == Op::And { mixed } else { &(wide - &low) + &mixed })
    }

    fn opaque(&mut self, op: Op, a: &Poly, b: &Poly) -> Poly {
        let (x, y) = (self.range(a), self.range(b));
        let all_ones = (1 << width(x.magnitude().max(y.magnitude()))) - 1;
        let natural_high = [x, y].iter().filter(|range| range.low >= 0).map(|range| range.high).min();
        let range = match natural_high {
            Some(high) if op == Op::And => Range::new(0, high),
            _ if x.low >= 0 && y.low >= 0 => Range::new(0, all_ones),
            _ => Range::new(-all_ones - 1, all_ones),
        };
        // The second operand is the one that a search for a witness fixes.
        let rank = |poly: &Poly| (self.is_shared(poly), -self.range(poly).magnitude());
        let (a, b) = if rank(a) <= rank(b) { (a, b) } else { (b, a) };
        self.define(Meaning::Bitwise(op, a.clone(), b.clone()), range, self.is_shared(a) && self.is_shared(b)).into()
    }

    /// The lowest bits, least first, and what is left above them.
    pub fn low_bits(&mut self, value: &Poly, count: u32) -> (Vec<Poly>, Poly) {
        let mut rest = value.clone();
        let bits = (0..count).map(|_| {
            let (higher, bit) = self.divide_by(&rest, 2);
            rest = higher;
            bit
        });
        (bits.collect(), rest)
    }

    /// The number of bits that hold the value, if it is never negative.
    pub fn width(&self, value: &Poly) -> Option<u32> {
        let range = self.range(value);
        (range.low >= 0).then(|| width(range.high))
    }

    /// That `result` is `op(a, b)`, bit by bit, for operands of `count` bits.
    pub fn bit_by_bit(&mut self, op: Op, result: &Poly, [a, b]: [&Poly; 2], count: u32) -> Formula {
        let [a, b, result] = [a, b, result].map(|value| self.low_bits(value, count).0);
        let places = (0..count as usize).map(|place| {
            let [x, y, z] = [&a, &b, &result].map(|bits| self.positive(&bits[place]));
            let not_y = self.not(y);
            let expected = match op {
                Op::And => self.all([x, y]),
                Op::Or => self.any([x, y]),
                _ => self.iff(x, not_y),
            };
            self.iff(z, expected)
        });
        let places: Vec<Formula> = places.collect();
        self.all(places)
    }

    pub(super) fn bitwise_facts(&mut self, op: Op, result: &Poly, a: &Poly, b: &Poly) -> Formula {
        // Each operation gives twice `a & b` as a sum, and the facts are about that.
        let sum = a + b;
        let twice = match op {
            Op::And => result + result,
            Op::Or => (&sum - result).map(|c| 2 * c),
            _ => &sum - result,
        };
        let (same, whole) = (self.equal(a, b), self.equal(&twice, &sum));
        let mut facts = vec![self.iff(same, whole)];
        for (one, other) in [(a, b), (b, a)] {
            let (natural, double) = (self.natural(one), one + one);
            let bounds = [self.natural(&twice), self.at_most(&twice, &double)];
            facts.extend(bounds.map(|bound| self.implies([natural], bound)));
            if self.is_power(one) {
                let cases = [self.is(&twice, 0), self.equal(&twice, &double)];
                facts.push(self.any(cases));
            }
            if sum.as_constant() == Some(0) {
                let (positive, lowest_bit) = (self.positive(other), self.positive(&twice));
                facts.push(self.implies([positive], lowest_bit));
            }
        }
        let (signs, negative) = ([self.negative(a), self.negative(b)], self.negative(&twice));
        facts.push(self.implies(signs, negative));
        self.all(facts)
    }
}

fn from_and(op: Op, a: &Poly, b: &Poly, both: &Poly) -> Poly {
    match op {
        Op::And => both.clone(),
        Op::Or => &(a + b) - both,
        _ => &(a + b) - &(both + both),
    }
}
