//! A refutation from tests such as `width % 4 == 0`, by writing `4 * q` for the input. That settles most alignments,
//! which Z3 would have to branch on.

use super::encode::{Encoder, Factors};
use super::propagate::propagate_thoroughly;
use jaminan::Op;
use protocol::{Term, Terms};
use std::cell::Cell;

/// A power of two up to this divides an integer whichever type that is converted to.
const MOST_ACROSS_TYPES: i128 = 128;

pub fn refute(terms: &Terms, conditions: &[Term], work: &Cell<u64>) -> bool {
    let mut tests: Vec<(Term, i128)> = conditions.iter().filter_map(|&test| tested_factor(terms, test)).collect();
    if tests.is_empty() {
        return false;
    }
    // The largest of an input's factors wins.
    tests.sort_unstable();
    let mut encoder = Encoder::with_factors(Factors::from_iter(tests));
    let query = encoder.conjunction(terms, conditions);
    work.update(|work| work + encoder.work());
    propagate_thoroughly(&mut encoder.system, query, work).is_none()
}

/// The input that the condition makes a multiple, and of what.
fn tested_factor(terms: &Terms, condition: Term) -> Option<(Term, i128)> {
    let [rest, _] = terms.as_op(condition, Op::Eq).filter(|&[_, zero]| terms.number(zero) == Some(0))?;
    let is_power = |number: i128| number.count_ones() == 1;
    let (mut input, factor) = match (terms.as_op(rest, Op::Rem), terms.as_op(rest, Op::And)) {
        (Some([input, divisor]), _) => (input, terms.number(divisor)?),
        (_, Some([input, mask])) => (input, Some(terms.number(mask)? + 1).filter(|&factor| is_power(factor))?),
        _ => return None,
    };
    while let Some([inner]) = terms.as_op(input, Op::Convert)
        && is_power(factor)
        && factor <= MOST_ACROSS_TYPES
        && terms.ty(input).is_integer()
    {
        input = inner;
    }
    let is_input = terms.head(input).is_some() && terms.kind(input).operands().is_empty();
    (is_input && terms.ty(input).is_integer() && factor > 1).then_some((input, factor))
}
