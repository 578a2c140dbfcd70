//! The operations whose result is a truth value.

use super::Encoder;
use super::wrap::{Reach, Value, is_whole_word};
use crate::ladder::system::{Formula, Function, Poly};
use jaminan::{Op, Type};
use protocol::{Kind, Term, Terms};

impl Encoder {
    pub(super) fn condition(&mut self, terms: &Terms, term: Term) -> Formula {
        if let Some(&known) = self.conditions.get(&term) {
            return known;
        }
        let formula = match terms.kind(term) {
            Kind::Op(op, operands) => self.test(terms, term, *op, operands),
            Kind::Const(_) | Kind::Apply(..) => {
                let value = self.value(terms, term);
                self.system.positive(&value.ideal)
            }
        };
        self.conditions.insert(term, formula);
        formula
    }

    fn test(&mut self, terms: &Terms, term: Term, op: Op, operands: &[Term]) -> Formula {
        let from = terms.ty(operands[0]);
        match (op, operands) {
            (Op::And, _) => self.conjunction(terms, &terms.conjuncts(term)),
            (Op::Or, &[a, b]) => {
                let parts = [self.condition(terms, a), self.condition(terms, b)];
                self.system.any(parts)
            }
            (Op::Not, &[a]) => {
                let inner = self.condition(terms, a);
                self.system.not(inner)
            }
            (Op::Eq | Op::Ne, &[a, b]) => {
                let equal =
                    if from.is_float() { self.equal_floats(terms, term, operands) } else { self.equal(terms, a, b) };
                if op == Op::Eq { equal } else { self.system.not(equal) }
            }
            (Op::Lt, &[a, b]) if !from.is_float() => self.less(terms, a, b),
            (Op::Le, &[a, b]) if !from.is_float() => {
                let greater = self.less(terms, b, a);
                self.system.not(greater)
            }
            _ => {
                let truth = self.uninterpreted(terms, term, op, operands).ideal;
                self.system.positive(&truth)
            }
        }
    }

    /// `a != b` on floats is the negation of the same unknown as `a == b`.
    fn equal_floats(&mut self, terms: &Terms, term: Term, operands: &[Term]) -> Formula {
        let truth = self.unknown(terms, term, Function::Op(Op::Eq, Type::Bool, terms.ty(operands[0])), operands);
        self.system.positive(&truth)
    }

    fn equal(&mut self, terms: &Terms, a: Term, b: Term) -> Formula {
        if terms.ty(a) == Type::Bool {
            let (a, b) = (self.condition(terms, a), self.condition(terms, b));
            return self.system.iff(a, b);
        }
        if let Some(test) = self.has_one_bit_at_most(terms, a, b) {
            return test;
        }
        let (a, b, _) = self.compared(terms, a, b, true);
        self.system.equal(&a, &b)
    }

    fn less(&mut self, terms: &Terms, a: Term, b: Term) -> Formula {
        let signed = terms.ty(a).is_signed();
        let (a, b, ideal) = self.compared(terms, a, b, false);
        let less = self.system.less(&a, &b);
        if signed || !ideal {
            return less;
        }
        // What wrapped below zero is above all that did not.
        let (a_natural, b_wrapped) = (self.system.natural(&a), self.system.negative(&b));
        let (mixed, one_way) = (self.system.all([a_natural, b_wrapped]), self.system.any([a_natural, b_wrapped]));
        let alike = self.system.all([less, one_way]);
        self.system.any([mixed, alike])
    }

    /// The two sides of a comparison, and whether they are ideal values rather than observed ones.
    fn compared(&mut self, terms: &Terms, x: Term, y: Term, is_equation: bool) -> (Poly, Poly, bool) {
        let (ty, a, b) = (terms.ty(x), self.value(terms, x), self.value(terms, y));
        // `mask <<= 1` until the mask is 0 relies on the bit falling out.
        let shifts_out =
            |term: Term, other: Term| terms.as_op::<2>(term, Op::Shl).is_some() && terms.number(other) == Some(0);
        if !ty.is_signed() && (shifts_out(x, y) || shifts_out(y, x)) {
            return (self.wrap(ty, &a.ideal), self.wrap(ty, &b.ideal), false);
        }
        // A parameter can be `~0u`.
        let is_sentinel = |value: &Value, other: &Value, term: Term| match value.ideal.as_constant() {
            Some(constant) => constant < 0 && self.system.range(&other.ideal).low >= 0,
            None => is_equation && is_whole_word(terms, term) && self.may_be_huge(ty, value),
        };
        if a.reach.max(b.reach) == Reach::Tame && !is_sentinel(&a, &b, y) && !is_sentinel(&b, &a, x) {
            return (a.ideal.clone(), b.ideal.clone(), true);
        }
        (self.observe(ty, &a), self.observe(ty, &b), false)
    }

    /// `(n & (n - 1)) == 0`, as a list of the values of `n`.
    fn has_one_bit_at_most(&mut self, terms: &Terms, masked: Term, zero: Term) -> Option<Formula> {
        let [x, y] = terms.as_op(masked, Op::And).filter(|_| terms.number(zero) == Some(0))?;
        let step =
            (&self.value(terms, x).ideal - &self.value(terms, y).ideal).as_constant().filter(|step| step.abs() == 1)?;
        let (ty, number) = (terms.ty(x), self.bits(terms, if step == 1 { x } else { y }));
        self.tested_powers.extend(number.as_var().filter(|&var| self.system.is_input(var)));
        let values = (0..ty.bits()).map(|place| 1 << place).chain([0, -(1 << (ty.bits() - 1))]);
        let cases: Vec<Formula> = values.map(|value| self.system.is(&number, value)).collect();
        Some(self.system.any(cases))
    }
}
