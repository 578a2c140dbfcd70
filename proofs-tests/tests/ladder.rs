//! The ladder against trying every assignment.

mod expressions;

use expressions::{Inputs, Shape, comparison, inputs, overflows_as_signed, shape};
use jaminan::{Axis, Builtin, Op, Type};
use proptest::prelude::*;
use protocol::{Evaluator, Role, Term, Terms};
use solver::{Answer, with_ladder};
use std::time::{Duration, Instant};

/// The assumption about integers: arithmetic stays within the signed type of its width, as does what is narrowed to it.
fn fits(op: Op, ty: Type, from: Type, values: &[u64]) -> bool {
    let as_signed = |value: u64| if from.bits() == 32 { i128::from(value as i32) } else { i128::from(value as i64) };
    match op {
        Op::Shl if ty.bits() >= 32 => {
            values[1] < 64 && (as_signed(values[0]) << values[1]).abs() < 1 << (ty.bits() - 1)
        }
        Op::Convert if ty.bits() == 32 && from.bits() == 64 => Type::I32.holds(as_signed(values[0])),
        Op::Div | Op::Rem | Op::Shr | Op::Min | Op::Max if ty.bits() >= 32 && !ty.is_signed() => {
            op.apply(ty, from, values).is_some_and(|result| as_signed(result) >= 0)
        }
        _ => !overflows_as_signed(op, ty, values),
    }
}

/// Of thread ids and constants, only signed arithmetic is assumed not to overflow.
fn is_defined(op: Op, ty: Type, _: Type, values: &[u64]) -> bool {
    !ty.is_signed() || !overflows_as_signed(op, ty, values)
}

/// Asks whether the comparisons can hold, and whether they can have the truth values that some assignments give them.
fn check(
    inputs: &Inputs,
    role: &Role,
    shapes: &[Shape],
    allowed: fn(Op, Type, Type, &[u64]) -> bool,
) -> Result<(), TestCaseError> {
    let mut terms = Terms::default();
    let symbols = inputs.declare(&mut terms, role);
    let exprs: Vec<_> = shapes.iter().map(|shape| shape.typed(Type::Bool)).collect();
    let conditions: Vec<Term> = exprs.iter().map(|expr| expr.build(&mut terms, symbols)).collect();
    let truth = |numbers| {
        exprs.iter().map(|expr| Some(expr.evaluate(inputs, numbers, allowed)?.1 == 1)).collect::<Option<Vec<_>>>()
    };
    let solution = inputs.assignments().find(|&numbers| truth(numbers).is_some_and(|truths| !truths.contains(&false)));
    let mut queries = vec![(conditions.clone(), solution)];
    for numbers in inputs.assignments().step_by(113) {
        let Some(truths) = truth(numbers) else { continue };
        let mut query: Vec<Term> =
            conditions.iter().zip(truths).map(|(&c, truth)| if truth { c } else { terms.not(c) }).collect();
        query.push(terms.with_number(Op::Eq, symbols[0], numbers[0]));
        query.push(terms.with_number(Op::Eq, symbols[1], numbers[1]));
        queries.push((query, Some(numbers)));
    }
    // A few random queries are hard. Giving up on them is always allowed, and leaves time for many more.
    with_ladder(Some(Instant::now() + Duration::from_millis(100)), |ladder| {
        for (query, solution) in queries.iter().rev() {
            prop_assert!(solution.is_none() || !ladder.refutes(&terms, query), "{exprs:?} at {solution:?}");
        }
        match ladder.decide(&terms, &conditions) {
            Answer::Unsat => prop_assert_eq!(solution, None, "{:?}", exprs),
            Answer::Sat(model) => prop_assert!(conditions.iter().all(|&c| Evaluator::new(&terms, &model).holds(c))),
            Answer::Unconfirmed(_) | Answer::Unknown(_) => {}
        }
        Ok(())
    })
}

fn comparisons() -> impl Strategy<Value = Vec<Shape>> {
    proptest::collection::vec(comparison(shape()), 1..3)
}

proptest! {
    #[test]
    fn nothing_that_parameters_satisfy_is_refuted(inputs in inputs(), shapes in comparisons()) {
        check(&inputs, &Role::Param, &shapes, fits)?;
    }

    #[test]
    fn nothing_that_data_satisfies_is_refuted(inputs in inputs(), shapes in comparisons()) {
        check(&inputs, &Role::Opaque("data".into()), &shapes, fits)?;
    }

    #[test]
    fn thread_ids_and_constants_really_wrap(inputs in inputs(), shapes in comparisons()) {
        check(&inputs, &Role::Builtin(Builtin::ThreadIdx, Axis::X), &shapes, is_defined)?;
    }
}
