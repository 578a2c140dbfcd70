//! The constructors of terms keep the machine's value, and a term's range holds it.

mod expressions;

use expressions::{inputs, overflows_as_signed, shape};
use jaminan::Type;
use proptest::prelude::*;
use protocol::{Evaluator, Model, Role, Term, Terms};

const TYPES: [Type; 7] = [Type::Bool, Type::I32, Type::U32, Type::I64, Type::U64, Type::I8, Type::U16];

fn model(terms: &Terms, inputs: [Term; 3], numbers: [i128; 3]) -> Model {
    let values =
        inputs.iter().zip(numbers).filter_map(|(&input, number)| Some(((terms.head(input)?, vec![]), number as u64)));
    Model { values: values.collect(), ..Model::default() }
}

proptest! {
    #[test]
    fn simplifying_keeps_the_value(inputs in inputs(), shape in shape(), ty in proptest::sample::select(&TYPES[..])) {
        let (mut terms, expr) = (Terms::default(), shape.typed(ty));
        let symbols = inputs.declare(&mut terms, &Role::Param);
        let term = expr.build(&mut terms, symbols);
        for numbers in inputs.assignments() {
            let defined = |op, ty: Type, _, values: &[u64]| !ty.is_signed() || !overflows_as_signed(op, ty, values);
            let Some((_, expected)) = expr.evaluate(&inputs, numbers, defined) else { continue };
            prop_assert!(terms.range(term).contains(ty.number(expected)), "{expr:?} at {numbers:?}");
            // Sums are reordered, so the term may overflow where the expression does not.
            let value = Evaluator::new(&terms, &model(&terms, symbols, numbers)).value(term);
            prop_assert!(value.is_none_or(|value| value == expected), "{expr:?} at {numbers:?}");
        }
    }
}
