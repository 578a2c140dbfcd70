//! Arithmetic between unknowns: the bounds that each rule infers, and from which others.

use super::store::{Bound, Clash, Reason, Side, Store};
use crate::ladder::system::{INFINITY, LIMIT, bitwise_value};
use jaminan::Op;

/// A term of a sum that is larger than this counts as unbounded, so that the sum cannot overflow.
const LARGEST_TERM: u128 = 1 << 114;

pub enum Rule {
    Sum(Sum),
    /// The first is the product of the others.
    Product([Side; 3]),
    /// The first is `And`, `Or` or `Xor` of the others.
    Bitwise(Op, [Side; 3]),
}

/// The sides, times their positive coefficients, add up to at most 0. No unknown occurs twice.
pub struct Sum(pub Vec<(Side, i128)>);

impl Rule {
    /// The sides whose lower bounds it reads.
    pub fn inputs(&self) -> Vec<Side> {
        match self {
            Rule::Sum(Sum(terms)) => terms.iter().map(|&(side, _)| side).collect(),
            Rule::Product(sides) | Rule::Bitwise(_, sides) => sides.iter().flat_map(|&side| [side, -side]).collect(),
        }
    }

    /// `id` is its own position among the rules.
    pub fn apply(&self, id: u32, store: &mut Store) -> Result<(), Clash> {
        match *self {
            Rule::Sum(ref sum) => sum.apply(id, store),
            Rule::Product([z, x, y]) => {
                store.steps += 8;
                for (a, b, c) in [(x, y, z), (-x, y, -z), (y, x, z), (-y, x, -z)] {
                    if store.low(a) >= 0 {
                        multiply(store, a, b, c)?;
                        multiply(store, a, -b, -c)?;
                    }
                }
                Ok(())
            }
            Rule::Bitwise(op, [z, x, y]) => {
                let Some((a, b)) = store.value(x).zip(store.value(y)) else { return Ok(()) };
                let result = bitwise_value(op, a, b);
                let premises = [x, -x, y, -y].map(|side| store.current(side));
                store.infer_from(z.at_least(result), &premises)?;
                store.infer_from(z.at_most(result), &premises)
            }
        }
    }
}

/// What follows from `a * b == c` for a natural `a`, about the positive values of `b` and `c`.
fn multiply(store: &mut Store, a: Side, b: Side, c: Side) -> Result<(), Clash> {
    let (natural, [a_low, b_low, c_low]) = (a.at_least(0), [a, b, c].map(|side| store.low(side)));
    let [a_high, b_high, c_high] = [a, b, c].map(|side| store.high(side).max(0));
    if a_high == 0 {
        return store.infer_from(c.at_most(0), &[natural, a.at_most(0)]);
    }
    if b_low >= 0 {
        let least = a_low.saturating_mul(b_low);
        let [a_low, b_low] = if least == 0 { [0, 0] } else { [a_low, b_low] };
        store.infer_from(c.at_least(least), &[a.at_least(a_low), b.at_least(b_low)])?;
    }
    if b_high == 0 {
        store.infer_from(c.at_most(0), &[natural, b.at_most(0)])?;
    } else if a_high < INFINITY && b_high < INFINITY {
        let most = a_high.saturating_mul(b_high);
        store.infer_from(c.at_most(most), &[natural, a.at_most(a_high), b.at_most(b_high)])?;
    }
    if a_low > 0 && c_high < INFINITY && a_low.saturating_mul(b_high) > c_high {
        store.infer_from(b.at_most(c_high / a_low), &[a.at_least(a_low), c.at_most(c_high)])?;
    }
    if c_low > 0 {
        store.infer_from(b.at_least(1), &[natural, c.at_least(1)])?;
        if a_high < INFINITY && a_high.saturating_mul(b_low) < c_low {
            store.infer_from(b.at_least((c_low - 1) / a_high + 1), &[natural, a.at_most(a_high), c.at_least(c_low)])?;
        }
    }
    Ok(())
}

/// `None` if there is no bound, or the product is too large to add up.
fn weight(coefficient: i128, bound: i128) -> Option<i128> {
    let product = match (i64::try_from(coefficient), i64::try_from(bound)) {
        (Ok(coefficient), Ok(bound)) => i128::from(coefficient) * i128::from(bound),
        _ => coefficient.checked_mul(bound)?,
    };
    (product.unsigned_abs() <= LARGEST_TERM).then_some(product)
}

impl Sum {
    fn apply(&self, id: u32, store: &mut Store) -> Result<(), Clash> {
        store.steps += 2 * self.0.len() as u64;
        let (mut slack, mut unbounded) = (0, None);
        for &(side, coefficient) in &self.0 {
            match weight(coefficient, store.low(side)) {
                Some(least) => slack -= least,
                None if unbounded.is_some() => return Ok(()),
                None => unbounded = Some((side, coefficient)),
            }
        }
        let per = |coefficient: i128| if coefficient == 1 { slack } else { slack.div_euclid(coefficient) };
        if let Some((side, coefficient)) = unbounded {
            return store.infer(side.at_most(per(coefficient)), Reason::Sum(id));
        }
        for &(side, coefficient) in &self.0 {
            let low = store.low(side);
            if weight(coefficient, store.high(side) - low).is_none_or(|spread| spread > slack) {
                store.infer(side.at_most(low + per(coefficient)), Reason::Sum(id))?;
            }
        }
        Ok(())
    }

    /// Bounds that hold and imply `inferred`. They are as weak as they can be, so that a lesson covers more.
    pub fn explain(&self, inferred: Bound, store: &Store, premises: &mut Vec<Bound>) {
        let denial = !inferred;
        let least = |side| if side == denial.side { denial.least } else { store.low(side) };
        let total: Option<i128> = self.0.iter().map(|&(side, coefficient)| weight(coefficient, least(side))).sum();
        assert!(total.is_none_or(|total| total > 0), "a sum does not imply its inference");
        let (mut spare, mut loosened) = (total.map_or(0, |total| total - 1), None);
        for &(side, coefficient) in self.0.iter().filter(|&&(side, _)| side != denial.side) {
            match weight(coefficient, store.low(side) - store.certain_low(side)) {
                Some(gain) if gain <= spare => spare -= gain,
                _ => {
                    if loosened.is_none_or(|(_, smallest)| coefficient < smallest) {
                        loosened = Some((premises.len(), coefficient));
                    }
                    premises.push(store.current(side));
                }
            }
        }
        if let Some((position, coefficient)) = loosened {
            premises[position].least = (premises[position].least - spare / coefficient).max(-LIMIT);
        }
    }
}
