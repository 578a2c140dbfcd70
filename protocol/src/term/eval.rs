//! Terms evaluated with C's exact widths. This is what a witness is checked by, apart from any encoding.

use super::{Kind, SymbolId, Term, Terms};
use jaminan::{Op, Type};
use rustc_hash::FxHashMap;

/// An interpretation of the symbols.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// Canonical values, by symbol and arguments. What is left out is the value in range that is nearest to 0.
    pub values: FxHashMap<(SymbolId, Vec<u64>), u64>,
    /// Values taken for operations on floats, which the solver does not interpret.
    pub chosen: FxHashMap<Term, u64>,
}

pub struct Evaluator<'a> {
    terms: &'a Terms,
    model: &'a Model,
    known: FxHashMap<Term, Option<u64>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(terms: &'a Terms, model: &'a Model) -> Evaluator<'a> {
        Evaluator { terms, model, known: model.chosen.iter().map(|(&term, &value)| (term, Some(value))).collect() }
    }

    /// How many terms it has evaluated.
    pub fn count(&self) -> usize {
        self.known.len()
    }

    pub fn holds(&mut self, condition: Term) -> bool {
        self.value(condition) == Some(1)
    }

    pub fn number(&mut self, term: Term) -> Option<i128> {
        self.value(term).map(|value| self.terms.ty(term).number(value))
    }

    /// The canonical value; `None` if it hangs on a signed overflow, a division by zero or a symbol out of its range.
    pub fn value(&mut self, term: Term) -> Option<u64> {
        if let Some(&known) = self.known.get(&term) {
            return known;
        }
        let value = self.compute(term);
        self.known.insert(term, value);
        value
    }

    fn compute(&mut self, term: Term) -> Option<u64> {
        let (terms, ty) = (self.terms, self.terms.ty(term));
        match terms.kind(term) {
            Kind::Const(value) => Some(*value),
            Kind::Apply(id, args) => {
                let range = terms.symbol(*id).range;
                let key = (*id, self.values(args)?);
                let value = self.model.values.get(&key).copied().unwrap_or(0.clamp(range.low, range.high) as u64);
                range.contains(ty.number(value)).then_some(value)
            }
            Kind::Op(Op::Select, operands) => {
                let arm = if self.value(operands[0])? != 0 { operands[1] } else { operands[2] };
                self.value(arm)
            }
            Kind::Op(op @ (Op::And | Op::Or), operands) if ty == Type::Bool => {
                let deciding = Some(u64::from(*op == Op::Or));
                let (a, b) = (self.value(operands[0]), self.value(operands[1]));
                if a == deciding || b == deciding { deciding } else { a.and(b) }
            }
            Kind::Op(op, operands) => {
                let values = self.values(operands)?;
                op.apply(ty, terms.ty(operands[0]), &values).filter(|_| !overflows(*op, ty, &values))
            }
        }
    }

    fn values(&mut self, terms: &[Term]) -> Option<Vec<u64>> {
        terms.iter().map(|&term| self.value(term)).collect()
    }
}

fn overflows(op: Op, ty: Type, values: &[u64]) -> bool {
    if !ty.is_signed() || ty.bits() < 32 {
        return false;
    }
    let (a, b) = (ty.number(values[0]), ty.number(values[values.len() - 1]));
    !ty.holds(match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Neg => -a,
        Op::Div if b == -1 => -a,
        _ => 0,
    })
}
