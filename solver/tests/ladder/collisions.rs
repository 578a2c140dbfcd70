//! Collisions of two small threads, against trying every value. The steps that refute without Z3 are aimed at these.

use crate::dsl::*;
use jaminan::Type;
use protocol::{Evaluator, Model, Role, Side, Symbol};
use solver::Answer;

/// Of the size, and of each thread's row and column.
const RANGES: [(i128, i128); 5] = [(-1, 6), (0, 2), (-1, 4), (0, 2), (-1, 4)];

type OfThread = fn(E, E, E) -> E;

const ADDRESSES: [OfThread; 8] = [
    |size, row, column| row * size + column,
    |size, row, column| row * size * 2 + column,
    |size, row, column| (row * size + column) * 2 + row,
    |size, row, column| column - row * size,
    |size, row, column| row * size * size + column * size,
    |size, row, column| row * (size / 2) + column,
    |size, row, column| row * size + column / 2 * 4 + column % 2,
    |size, row, column| (row * size + column) * 2 - ((row * size + column) & int(1)),
];

const GUARDS: [OfThread; 6] = [
    |size, _, column| column.lt(size),
    |size, _, column| column.gt(-1) & column.lt(size),
    |size, _, column| column.gt(-1) & column.le(size),
    |size, _, column| column.gt(-1) & (column * 2).lt(size),
    |size, _, column| column.gt(-1) & column.lt(size * 2) & (size % 2).eq(0),
    |size, row, column| (size & int(3)).eq(0) & (column % 2).eq(0) & (column + row).lt(size),
];

fn has_solution(inputs: [E; 5], conditions: &[E]) -> bool {
    let counts = RANGES.map(|(low, high)| high - low + 1);
    with_terms(|terms| {
        (0..counts.iter().product()).any(|mut number: i128| {
            let mut model = Model::default();
            for ((input, (low, _)), count) in inputs.iter().zip(RANGES).zip(counts) {
                model.values.insert((terms.head(input.0).unwrap(), Vec::new()), (low + number % count) as u64);
                number /= count;
            }
            let mut evaluator = Evaluator::new(terms, &model);
            conditions.iter().all(|condition| evaluator.holds(condition.0))
        })
    })
}

#[test]
fn exactly_those_that_no_values_make_are_refuted() {
    let sides = [None, Some(Side::First), Some(Side::First), Some(Side::Second), Some(Side::Second)];
    let inputs: [E; 5] = std::array::from_fn(|at| {
        variable(Symbol {
            side: sides[at],
            ..Symbol::new("x", Type::I32, Role::Param).within(RANGES[at].0, RANGES[at].1)
        })
    });
    let [size, row, column, other_row, other_column] = inputs;
    let mut outcomes = [0; 2];
    for (which, address) in ADDRESSES.iter().enumerate() {
        for (guarded, guard) in GUARDS.iter().enumerate() {
            for (shift, distance) in [int(0), int(1), size, size * 3 - 1].into_iter().enumerate() {
                let conditions = [
                    guard(size, row, column),
                    guard(size, other_row, other_column),
                    row.ne(other_row) | column.ne(other_column),
                    address(size, row, column).eq(address(size, other_row, other_column) + distance),
                ];
                let is_refuted = matches!(decide(&conditions), Answer::Unsat);
                assert_eq!(is_refuted, !has_solution(inputs, &conditions), "{which}, {guarded}, {shift}");
                outcomes[usize::from(is_refuted)] += 1;
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 40), "{outcomes:?}");
}
