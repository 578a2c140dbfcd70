//! Splitting a query by the values of its inputs.

use super::attempt::Attempt;
use super::encode::Ranges;
use super::system::{Meaning, Range, Var};
use protocol::{Role, Terms};

/// Shifts by more than this lose every bit, so larger exponents are one case.
const LAST_EXPONENT: i128 = 65;

/// Cases that cover all values of an input that is an exponent or a power of two, if there is one with several.
pub fn of_geometric_input(terms: &Terms, attempt: &Attempt) -> Option<Vec<Ranges>> {
    let system = &attempt.encoder.system;
    let exponents = attempt.problem.defined().iter().flat_map(|&var| match &*system.variable(var).meaning {
        Meaning::Power(exponent) => exponent.vars().collect(),
        _ => Vec::new(),
    });
    // A linear problem needs no cases to use that a size is a power of two.
    let is_linear = attempt.problem.products.is_empty() && !attempt.problem.has_bit_operations(system);
    let powers = if is_linear { &[] } else { &attempt.encoder.tested_powers[..] };
    let candidates = exponents.map(|var| (var, false)).chain(powers.iter().map(|&var| (var, true)));
    let split = |(var, is_power): (Var, bool)| {
        let variable = system.variable(var);
        let term = variable.term.filter(|_| system.is_input(var))?;
        let points: Vec<i128> =
            if is_power { (0..64).map(|place| 1 << place).collect() } else { (0..=LAST_EXPONENT).collect() };
        let pieces = pieces(variable.range, &points);
        let is_counter = terms.head(term).is_some_and(|id| terms.symbol(id).role == Role::Counter);
        (pieces.len() > 1).then_some(((!variable.shared, !is_power, is_counter, term), pieces))
    };
    let ((.., term), pieces) = candidates.filter_map(split).min_by_key(|(rank, _)| *rank)?;
    Some(pieces.into_iter().map(|piece| attempt.ranges.clone().into_iter().chain([(term, piece)]).collect()).collect())
}

/// The points that are in `whole`, and then what lies between and around them.
fn pieces(whole: Range, points: &[i128]) -> Vec<Range> {
    let between = points.windows(2).map(|pair| Range::new(pair[0] + 1, pair[1] - 1));
    let around = [Range::at_least(points[points.len() - 1] + 1), Range::at_most(points[0] - 1)];
    let all = points.iter().map(|&point| Range::point(point)).chain(between).chain(around);
    all.map(|piece| piece.meet(whole)).filter(|piece| !piece.is_empty()).collect()
}

/// A few guesses at the sizes in products, which cover nothing but may hold a witness.
pub fn of_fixed_sizes(attempt: &Attempt) -> Vec<Ranges> {
    let system = &attempt.encoder.system;
    let factors = attempt.problem.products.iter().flat_map(|&product| product.factors().to_vec());
    let mut sizes: Vec<Var> = factors.filter(|&var| system.is_input(var) && system.variable(var).shared).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let count = sizes.len() as i128;
    let guesses: [&dyn Fn(i128) -> i128; 5] = [&|_| 2, &|i| 2 + i, &|i| 1 + count - i, &|i| 33 + i, &|_| 64];
    let fix = |guess: &dyn Fn(i128) -> i128| {
        let fixed = sizes.iter().zip(0..).filter_map(|(&var, place)| {
            let variable = system.variable(var);
            Some((variable.term?, Range::point(guess(place).clamp(variable.range.low, variable.range.high))))
        });
        attempt.ranges.clone().into_iter().chain(fixed).collect()
    };
    if sizes.is_empty() { Vec::new() } else { guesses.into_iter().map(fix).collect() }
}
