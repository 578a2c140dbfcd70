//! Holds the explorer against trying every value.

use super::super::system::Function;
use super::*;
use jaminan::{Op, Type};
use proptest::prelude::*;
use protocol::{Role, Symbol, Terms};

/// Each of three inputs is at least the first number, and has so many more values.
type Inputs = [(i128, i128); 3];
/// Coefficients of [`quantities`], the least value of their sum, how many more it may have, and whether it must not.
type Comparison = (Vec<(usize, i128)>, i128, i128, bool);

const QUANTITIES: usize = 12;

/// Divisions are by `z + 8`, which is positive.
fn quantities([x, y, z]: [i128; 3]) -> [i128; QUANTITIES] {
    let power = if y < 0 { 0 } else { 1 << y };
    [x, y, z, x * y, y * y, x * y * z, x / (z + 8), x % (z + 8), x ^ z, x & y, power, x.min(z)]
}

fn polynomials(system: &mut System, inputs: Inputs) -> ([Poly; 3], [Poly; QUANTITIES]) {
    let mut terms = Terms::default();
    let [x, y, z] = inputs.map(|(low, more)| {
        let term = terms.variable(Symbol::new("x", Type::I32, Role::Param));
        let symbol = Function::Symbol(terms.head(term).unwrap());
        Poly::from(system.apply(symbol, Vec::new(), Range::new(low, low + more), true, term))
    });
    let (xy, (quotient, remainder)) = (system.product(&x, &y), system.divide(&x, &(&z + 8)));
    let (square, cube) = (system.product(&y, &y), system.product(&xy, &z));
    let (xor, and) = (system.bitwise(Op::Xor, &x, &z), system.bitwise(Op::And, &x, &y));
    let (power, least) = (system.power(&y), system.minimum(&x, &z));
    ([x.clone(), y.clone(), z.clone()], [x, y, z, xy, square, cube, quotient, remainder, xor, and, power, least])
}

fn holds(clauses: &[Vec<Comparison>], values: [i128; 3]) -> bool {
    let is_met = |(terms, least, more, is_denied): &Comparison| {
        let sum: i128 = terms.iter().map(|&(which, coefficient)| coefficient * quantities(values)[which]).sum();
        (*least..=least + more).contains(&sum) != *is_denied
    };
    clauses.iter().all(|clause| clause.iter().any(is_met))
}

fn explore(inputs: Inputs, clauses: &[Vec<Comparison>]) -> Option<[i128; 3]> {
    let (mut system, mut problem) = (System::default(), Problem::default());
    let (unknowns, polynomials) = polynomials(&mut system, inputs);
    unknowns.iter().flat_map(Poly::vars).for_each(|var| problem.include(&mut system, var));
    for clause in clauses {
        let comparison = |(terms, least, more, is_denied): &Comparison| {
            let add = |sum: Poly, &(which, scale): &(usize, i128)| &sum + &polynomials[which].map(|own| own * scale);
            let within = system.within(&terms.iter().fold(Poly::default(), add), Range::new(*least, least + more));
            if *is_denied { system.not(within) } else { within }
        };
        let parts: Vec<Formula> = clause.iter().map(comparison).collect();
        let formula = system.any(parts);
        problem.assert(&mut system, formula);
    }
    match Explorer::default().explore(&mut system, &problem, 10_000_000) {
        Found::Values(values) => Some(unknowns.map(|unknown| values.of(&unknown).unwrap())),
        Found::Refutation => None,
        Found::Nothing => panic!("so few values are soon tried"),
    }
}

fn comparison() -> impl Strategy<Value = Comparison> {
    let terms = prop::collection::vec((0..QUANTITIES, -5i128..6), 1..4);
    (terms, -30i128..30, prop_oneof![Just(0), 0i128..8, Just(1000)], prop::bool::weighted(0.2))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn it_refutes_just_what_no_values_meet(
        inputs in prop::array::uniform3((-7i128..4, 0i128..14)),
        clauses in prop::collection::vec(prop::collection::vec(comparison(), 1..4), 1..5),
    ) {
        let [xs, ys, zs] = inputs.map(|(low, more)| low..=low + more);
        let is_met = xs.into_iter().any(|x| ys.clone().any(|y| zs.clone().any(|z| holds(&clauses, [x, y, z]))));
        let found = explore(inputs, &clauses);
        prop_assert_eq!(found.is_some(), is_met);
        prop_assert!(found.is_none_or(|values| holds(&clauses, values)));
    }
}
