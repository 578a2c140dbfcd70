//! Constructors for conditions. Negations are pushed inwards, so a condition and its complement know each other.

use super::{Kind, Term, Terms};
use jaminan::{Op, Type};
use rustc_hash::FxHashSet;

impl Terms {
    pub fn compare(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.op(Type::Bool, op, &[a, b])
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.compare(Op::Eq, a, b)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let escape = self.not(premise);
        self.or(escape, conclusion)
    }

    pub fn all(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::TRUE, |all, condition| self.and(all, condition))
    }

    pub fn any(&mut self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::FALSE, |any, condition| self.or(any, condition))
    }

    pub fn not(&mut self, condition: Term) -> Term {
        if let Some(&known) = self.negations.get(&condition) {
            return known;
        }
        let negation = match self.kind(condition).clone() {
            Kind::Const(value) => self.constant(Type::Bool, value ^ 1),
            Kind::Op(op, operands) => match (op, &operands[..]) {
                (Op::Not, &[inner]) => inner,
                (Op::And | Op::Or, &[a, b]) => {
                    let (a, b) = (self.not(a), self.not(b));
                    if op == Op::And { self.or(a, b) } else { self.and(a, b) }
                }
                (Op::Eq, &[a, b]) => self.compare(Op::Ne, a, b),
                (Op::Ne, &[a, b]) => self.compare(Op::Eq, a, b),
                (Op::Lt, &[a, b]) if !self.ty(a).is_float() => self.compare(Op::Le, b, a),
                (Op::Le, &[a, b]) if !self.ty(a).is_float() => self.compare(Op::Lt, b, a),
                _ => self.unfolded(Type::Bool, Op::Not, &[condition]),
            },
            Kind::Apply(..) => self.unfolded(Type::Bool, Op::Not, &[condition]),
        };
        self.negations.insert(condition, negation);
        self.negations.entry(negation).or_insert(condition);
        negation
    }

    /// The distinct parts of a conjunction; none for `true`.
    pub fn conjuncts(&self, condition: Term) -> Vec<Term> {
        let mut seen = FxHashSet::from_iter([Term::TRUE]);
        let mut waiting = vec![condition];
        let mut parts = Vec::new();
        while let Some(term) = waiting.pop() {
            match self.as_op(term, Op::And) {
                _ if !seen.insert(term) => {}
                Some([a, b]) => waiting.extend([b, a]),
                None => parts.push(term),
            }
        }
        parts
    }

    /// Only complements that were asked for are known: building new ones here would never end.
    fn are_complements(&self, a: Term, b: Term) -> bool {
        self.negations.get(&a) == Some(&b) || self.negations.get(&b) == Some(&a)
    }

    pub(super) fn fold_connective(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (neutral, absorbing, dual) =
            if op == Op::And { (Term::TRUE, Term::FALSE, Op::Or) } else { (Term::FALSE, Term::TRUE, Op::And) };
        if b == neutral || a == b {
            return Some(a);
        }
        if b == absorbing || self.are_complements(a, b) {
            return Some(absorbing);
        }
        [(a, b), (b, a)].into_iter().find_map(|(one, other)| {
            if self.as_op::<2>(other, op).is_some_and(|parts| parts.contains(&one)) {
                return Some(other);
            }
            let [x, y] = self.as_op(other, dual)?;
            if one == x || one == y {
                return Some(one);
            }
            let (_, rest) = [(x, y), (y, x)].into_iter().find(|&(part, _)| self.are_complements(one, part))?;
            Some(self.binary(op, one, rest))
        })
    }

    pub(super) fn fold_comparison(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (x, y) = (self.range(a), self.range(b));
        let decided = match op {
            _ if a == b => Some(matches!(op, Op::Eq | Op::Le)),
            _ if x.high < y.low => Some(op != Op::Eq),
            _ if x.low > y.high => Some(op == Op::Ne),
            Op::Le if x.high == y.low => Some(true),
            Op::Lt if x.low == y.high => Some(false),
            _ => None,
        };
        if let Some(truth) = decided {
            return Some(if truth { Term::TRUE } else { Term::FALSE });
        }
        let number = self.number(b).filter(|_| matches!(op, Op::Eq | Op::Ne))?;
        if let Some(truth) = if self.ty(a) == Type::Bool { Some(a) } else { self.as_truth(a) } {
            return Some(if (number == 1) == (op == Op::Eq) { truth } else { self.not(truth) });
        }
        // With a constant arm at each level, this cannot grow.
        let [condition, then, otherwise] = self.as_op(a, Op::Select)?;
        self.number(then).or(self.number(otherwise))?;
        let (then, otherwise) = (self.compare(op, then, b), self.compare(op, otherwise, b));
        Some(self.select(condition, then, otherwise))
    }

    pub(super) fn fold_select(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if condition == Term::TRUE || then == otherwise {
            return Some(then);
        }
        if condition == Term::FALSE {
            return Some(otherwise);
        }
        let complement = self.not(condition);
        if self.ty(then) == Type::Bool {
            let (taken, skipped) = (self.and(condition, then), self.and(complement, otherwise));
            return Some(self.or(taken, skipped));
        }
        let arm = |term: Term, holds: Term, fails: Term| match self.as_op(term, Op::Select) {
            Some([inner, first, _]) if inner == holds => first,
            Some([inner, _, second]) if inner == fails => second,
            _ => term,
        };
        let arms = (arm(then, condition, complement), arm(otherwise, complement, condition));
        (arms != (then, otherwise)).then(|| self.select(condition, arms.0, arms.1))
    }
}
