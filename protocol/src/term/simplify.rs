//! Constructors for arithmetic, which fold constants and identities.

use super::{Interval, Kind, Term, Terms};
use jaminan::{Op, Type};

impl Terms {
    /// `op(operands)` of type `ty`, with the typing rules of [`Op`].
    pub fn op(&mut self, ty: Type, op: Op, operands: &[Term]) -> Term {
        if let Some(value) = self.fold_constants(ty, op, operands) {
            return self.constant(ty, value);
        }
        let folded = match (op, operands) {
            (Op::Select, &[condition, then, otherwise]) => self.fold_select(condition, then, otherwise),
            (Op::Convert, &[value]) => self.fold_convert(ty, value),
            (Op::Reinterpret, &[value]) => self.fold_reinterpret(ty, value),
            (_, &[a, b]) if commutes(op) && self.rank(a) > self.rank(b) => Some(self.op(ty, op, &[b, a])),
            _ if self.ty(operands[0]).is_float() => None,
            (Op::Not, &[value]) if ty == Type::Bool => Some(self.not(value)),
            (Op::And | Op::Or, &[a, b]) if ty == Type::Bool => self.fold_connective(op, a, b),
            (Op::Eq | Op::Ne | Op::Lt | Op::Le, &[a, b]) => self.fold_comparison(op, a, b),
            (Op::Add, &[a, b]) => self.fold_add(a, b),
            (Op::Sub, &[a, b]) => self.fold_sub(a, b),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.fold_bitwise(op, a, b),
            (_, &[a, b]) => self.fold_other(op, a, b),
            _ => None,
        };
        folded.unwrap_or_else(|| self.unfolded(ty, op, operands))
    }

    /// An operation whose result has the type of `a`.
    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.op(self.ty(a), op, &[a, b])
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Add, a, b)
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Sub, a, b)
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Mul, a, b)
    }

    /// `op(a, number)`, with the constant in the type that the operation needs.
    pub fn with_number(&mut self, op: Op, a: Term, number: i128) -> Term {
        let ty = self.ty(a);
        let b = self.int(if matches!(op, Op::Shl | Op::Shr) { Type::U32 } else { ty }, number);
        self.op(if matches!(op, Op::Eq | Op::Ne | Op::Lt | Op::Le) { Type::Bool } else { ty }, op, &[a, b])
    }

    pub fn convert(&mut self, ty: Type, value: Term) -> Term {
        self.op(ty, Op::Convert, &[value])
    }

    pub fn select(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.op(self.ty(then), Op::Select, &[condition, then, otherwise])
    }

    pub(super) fn unfolded(&mut self, ty: Type, op: Op, operands: &[Term]) -> Term {
        let bounds = self.bounds_of(ty, op, operands);
        if bounds.low == bounds.high && ty.holds(bounds.low) {
            return self.int(ty, bounds.low);
        }
        self.intern(ty, Kind::Op(op, operands.into()), bounds)
    }

    /// Orders the operands of a commutative operation.
    fn rank(&self, term: Term) -> (bool, Term) {
        (matches!(self.kind(term), Kind::Const(_)), term)
    }

    fn fold_constants(&self, ty: Type, op: Op, operands: &[Term]) -> Option<u64> {
        let mut values = [0; 3];
        for (value, &operand) in values.iter_mut().zip(operands) {
            let Kind::Const(constant) = self.kind(operand) else { return None };
            *value = *constant;
        }
        op.apply(ty, self.ty(operands[0]), &values[..operands.len()])
    }

    /// `x` and `c`, if the term is `op(x, c)` for a constant `c`.
    pub(crate) fn split_constant(&self, term: Term, op: Op) -> Option<(Term, Term)> {
        self.as_op(term, op).filter(|&[_, c]| self.number(c).is_some()).map(|[x, c]| (x, c))
    }

    /// `op(a, b)` on constants, unless it overflows a signed type.
    fn combine_constants(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (ty, x, y) = (self.ty(a), self.number(a)?, self.number(b)?);
        let exact = if op == Op::Add { x.checked_add(y) } else { x.checked_mul(y) }?;
        (!ty.is_signed() || ty.holds(exact)).then(|| self.int(ty, exact))
    }

    /// Moves constants to the outside of a sum, where they meet.
    fn fold_add(&mut self, a: Term, b: Term) -> Option<Term> {
        if self.number(b) == Some(0) {
            return Some(a);
        }
        if self.number(b).is_some() {
            let (x, c) = self.split_constant(a, Op::Add)?;
            return self.combine_constants(Op::Add, c, b).map(|sum| self.add(x, sum));
        }
        [(a, b), (b, a)].into_iter().find_map(|(one, other)| {
            let (x, c) = self.split_constant(one, Op::Add)?;
            let variable_part = self.add(x, other);
            Some(self.add(variable_part, c))
        })
    }

    fn fold_sub(&mut self, a: Term, b: Term) -> Option<Term> {
        let ty = self.ty(a);
        if a == b {
            return Some(self.int(ty, 0));
        }
        if let Some(number) = self.number(b).filter(|&number| !ty.is_signed() || ty.holds(-number)) {
            return Some(self.with_number(Op::Add, a, -number));
        }
        let [x, y] = self.as_op(a, Op::Add)?;
        [(x, y), (y, x)].into_iter().find(|&(part, _)| part == b).map(|(_, rest)| rest)
    }

    fn fold_bitwise(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let ty = self.ty(a);
        if ty == Type::Bool {
            return Some(self.compare(Op::Ne, a, b));
        }
        if let (Some(x), Some(y)) = (self.as_truth(a), self.as_truth(b)) {
            let truth = self.binary(op, x, y);
            return Some(self.convert(ty, truth));
        }
        if a == b {
            return Some(if op == Op::Xor { self.int(ty, 0) } else { a });
        }
        let mask = self.number(b)?;
        if let Some((x, c)) = self.split_constant(a, op) {
            let both = self.binary(op, c, b);
            return Some(self.binary(op, x, both));
        }
        let low_ones = Interval { low: 0, high: (1 << mask.trailing_ones().min(64)) - 1 };
        let keeps_all = mask == ty.number(ty.wrap(u64::MAX)) || self.range(a).is_within(low_ones);
        (if op == Op::And { keeps_all } else { mask == 0 }).then_some(a)
    }

    /// The `bool` that an integer was converted from.
    pub(super) fn as_truth(&self, term: Term) -> Option<Term> {
        match self.number(term) {
            Some(0) => Some(Term::FALSE),
            Some(1) => Some(Term::TRUE),
            _ => self.as_op(term, Op::Convert).map(|[inner]| inner).filter(|&inner| self.ty(inner) == Type::Bool),
        }
    }

    fn fold_other(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let (x, y) = (self.range(a), self.range(b));
        match (op, self.number(b)) {
            (Op::Mul | Op::Div, Some(1)) | (Op::Shl | Op::Shr, Some(0)) => Some(a),
            (Op::Mul, Some(_)) => {
                let (factor, c) = self.split_constant(a, Op::Mul)?;
                self.combine_constants(Op::Mul, c, b).map(|product| self.mul(factor, product))
            }
            (Op::Shl, _) if self.number(a) == Some(0) => Some(a),
            (Op::Rem, _) if x.low >= 0 && x.high < y.low => Some(a),
            (Op::Min | Op::Max, _) if a == b || x.high <= y.low => Some(if op == Op::Min { a } else { b }),
            (Op::Min | Op::Max, _) if y.high <= x.low => Some(if op == Op::Min { b } else { a }),
            _ => None,
        }
    }

    fn fold_convert(&mut self, ty: Type, value: Term) -> Option<Term> {
        let from = self.ty(value);
        if from == ty {
            return Some(value);
        }
        if ty == Type::Bool {
            return Some(self.with_number(Op::Ne, value, 0));
        }
        let [inner] = self.as_op(value, Op::Convert)?;
        let integers = ty.is_integer() && from.is_integer() && !self.ty(inner).is_float();
        let lossless = self.range(inner).is_within(Interval::of(from));
        (integers && (lossless || ty.bits() <= from.bits())).then(|| self.convert(ty, inner))
    }

    fn fold_reinterpret(&mut self, ty: Type, value: Term) -> Option<Term> {
        if ty == self.ty(value) || !(ty.is_float() || self.ty(value).is_float()) {
            return Some(self.convert(ty, value));
        }
        let [inner] = self.as_op(value, Op::Reinterpret)?;
        Some(self.op(ty, Op::Reinterpret, &[inner]))
    }
}

fn commutes(op: Op) -> bool {
    matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max | Op::Eq | Op::Ne)
}
