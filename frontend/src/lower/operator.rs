//! The built-in operators.

use super::builder::{Builder, Place};
use super::{Lowered, fold};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::{AssumeKind, Expr, Op, Stmt, StmtKind, Type};

fn arithmetic(operator: CXBinaryOperatorKind) -> Option<Op> {
    Some(match operator {
        CXBinaryOperator_Add | CXBinaryOperator_AddAssign => Op::Add,
        CXBinaryOperator_Sub | CXBinaryOperator_SubAssign => Op::Sub,
        CXBinaryOperator_Mul | CXBinaryOperator_MulAssign => Op::Mul,
        CXBinaryOperator_Div | CXBinaryOperator_DivAssign => Op::Div,
        CXBinaryOperator_Rem | CXBinaryOperator_RemAssign => Op::Rem,
        CXBinaryOperator_Shl | CXBinaryOperator_ShlAssign => Op::Shl,
        CXBinaryOperator_Shr | CXBinaryOperator_ShrAssign => Op::Shr,
        CXBinaryOperator_And | CXBinaryOperator_AndAssign => Op::And,
        CXBinaryOperator_Or | CXBinaryOperator_OrAssign => Op::Or,
        CXBinaryOperator_Xor | CXBinaryOperator_XorAssign => Op::Xor,
        _ => return None,
    })
}

impl<'u> Builder<'_, 'u> {
    pub fn unary(&mut self, expression: Cursor<'u>, ty: Type) -> Lowered<Expr> {
        let operand = expression.last_operand().ok_or_else(|| self.unknown(expression))?;
        Ok(match expression.unary_operator() {
            CXUnaryOperator_Plus | CXUnaryOperator_Extension => self.value_as(operand, ty)?,
            CXUnaryOperator_Minus => fold::op(ty, Op::Neg, vec![self.value_as(operand, ty)?]),
            CXUnaryOperator_Not | CXUnaryOperator_LNot => fold::not(self.value_as(operand, ty)?),
            CXUnaryOperator_AddrOf => self.address(operand)?,
            CXUnaryOperator_Deref => {
                let place = self.place(expression)?;
                self.load(&place, ty)
            }
            CXUnaryOperator_PostInc..=CXUnaryOperator_PreDec => self.step(expression, operand)?.1,
            _ => return Err(self.unknown(expression)),
        })
    }

    /// `++` or `--`: the operand, and the expression's value.
    pub fn step(&mut self, expression: Cursor<'u>, operand: Cursor<'u>) -> Lowered<(Place, Expr)> {
        let operator = expression.unary_operator();
        let operation =
            if matches!(operator, CXUnaryOperator_PreInc | CXUnaryOperator_PostInc) { Op::Add } else { Op::Sub };
        let (ty, place) = (self.scalar_type(operand, operand.ty())?, self.place(operand)?);
        let old = self.load(&place, ty);
        let new =
            self.compute(expression, operation, fold::promoted(old.clone()), operand.ty(), Expr::int(Type::I32, 1))?;
        let new = self.store(&place, fold::convert(new, ty));
        Ok((place, if matches!(operator, CXUnaryOperator_PreInc | CXUnaryOperator_PreDec) { new } else { old }))
    }

    pub fn binary(&mut self, expression: Cursor<'u>) -> Lowered<Expr> {
        let [left, right] = expression.operands()[..] else { return Err(self.unknown(expression)) };
        let operator = expression.binary_operator();
        let truth = |this: &mut Self| this.value_as(right, Type::Bool);
        match operator {
            CXBinaryOperator_Comma => self.discard(left).and_then(|()| self.value(right)),
            CXBinaryOperator_Assign..=CXBinaryOperator_OrAssign => Ok(self.assign(expression, left, right)?.1),
            CXBinaryOperator_LAnd => {
                let first = self.value_as(left, Type::Bool)?;
                self.choose(expression, first, truth, |_| Ok(fold::boolean(false)))
            }
            CXBinaryOperator_LOr => {
                let first = self.value_as(left, Type::Bool)?;
                self.choose(expression, first, |_| Ok(fold::boolean(true)), truth)
            }
            _ => {
                let (first, second) = (self.value(left)?, self.value(right)?);
                match (operator, arithmetic(operator)) {
                    (CXBinaryOperator_EQ, _) => Ok(fold::compare(Op::Eq, first, second)),
                    (CXBinaryOperator_NE, _) => Ok(fold::compare(Op::Ne, first, second)),
                    (CXBinaryOperator_LT, _) => Ok(fold::compare(Op::Lt, first, second)),
                    (CXBinaryOperator_LE, _) => Ok(fold::compare(Op::Le, first, second)),
                    (CXBinaryOperator_GT, _) => Ok(fold::compare(Op::Lt, second, first)),
                    (CXBinaryOperator_GE, _) => Ok(fold::compare(Op::Le, second, first)),
                    (CXBinaryOperator_Add, _) if second.ty == Type::Ptr => {
                        self.compute(expression, Op::Add, second, right.ty(), first)
                    }
                    (_, Some(operation)) => self.compute(expression, operation, first, left.ty(), second),
                    _ => Err(self.unknown(expression)),
                }
            }
        }
    }

    /// Arithmetic in the type of `left`, which may be a pointer of type `left_type`.
    fn compute(&mut self, at: Cursor<'u>, operation: Op, left: Expr, left_type: Ty<'u>, right: Expr) -> Lowered<Expr> {
        if left.ty != Type::Ptr {
            return Ok(fold::binary(operation, left, right));
        }
        let pointee = left_type.pointee();
        let stride = if pointee.is_void() { 1 } else { self.bytes(at, pointee)? as i64 };
        if right.ty == Type::Ptr {
            let bytes = fold::binary(Op::Sub, fold::convert(left, Type::I64), right);
            return Ok(fold::binary(Op::Div, bytes, Expr::int(Type::I64, stride.into())));
        }
        Ok(fold::offset(left, right, if operation == Op::Sub { -stride } else { stride }))
    }

    /// `=` or a compound assignment to a scalar: the place, and the value stored. The right side goes first.
    pub fn assign(&mut self, expression: Cursor<'u>, left: Cursor<'u>, right: Cursor<'u>) -> Lowered<(Place, Expr)> {
        let operator = expression.binary_operator();
        if !(CXBinaryOperator_Assign..=CXBinaryOperator_OrAssign).contains(&operator) {
            return Err(self.unsupported(expression, "a pointer to a member"));
        }
        let ty = self.scalar_type(left, left.ty())?;
        let (mut value, place) = (self.value(right)?, self.place(left)?);
        if let Some(operation) = arithmetic(operator) {
            // Clang has converted the right side to the type that the operation is done in.
            let old = self.load(&place, ty);
            let keeps_type = ty == Type::Ptr || matches!(operation, Op::Shl | Op::Shr);
            let old = if keeps_type { fold::promoted(old) } else { fold::convert(old, value.ty) };
            value = self.compute(expression, operation, old, left.ty(), value)?;
        }
        let value = self.store(&place, fold::convert(value, ty));
        Ok((place, value))
    }

    /// `?:`, with each arm lowered by `arm`.
    pub fn conditional(
        &mut self,
        expression: Cursor<'u>,
        arm: impl Fn(&mut Self, Cursor<'u>) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        let [condition, then, otherwise] = expression.operands()[..] else { return Err(self.unknown(expression)) };
        let condition = self.value_as(condition, Type::Bool)?;
        self.choose(expression, condition, |this| arm(this, then), |this| arm(this, otherwise))
    }

    /// One of two values of one type: a pure expression if evaluating both does no harm, or else a branch.
    pub fn choose(
        &mut self,
        at: Cursor<'u>,
        condition: Expr,
        then: impl FnOnce(&mut Self) -> Lowered<Expr>,
        otherwise: impl FnOnce(&mut Self) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        if let Some(holds) = fold::constant(&condition) {
            return if holds != 0 { then(self) } else { otherwise(self) };
        }
        let ((mut then, first), (mut otherwise, second)) = (self.arm(at, then)?, self.arm(at, otherwise)?);
        if self.is_harmless(&then)
            && self.is_harmless(&otherwise)
            && !fold::may_trap(&first)
            && !fold::may_trap(&second)
        {
            self.statements.extend(then.into_iter().chain(otherwise));
            return Ok(fold::select(condition, first, second));
        }
        let span = self.span(at);
        Ok(self.define(span, first.ty, |to| {
            then.push(Stmt { span, kind: StmtKind::Assign { to, value: first } });
            otherwise.push(Stmt { span, kind: StmtKind::Assign { to, value: second } });
            StmtKind::If { condition, then, otherwise }
        }))
    }

    /// Lowers an operand that is not always evaluated.
    fn arm<T>(&mut self, at: Cursor<'u>, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        let scope = self.cleanups.len();
        let (statements, result) = self.nested(lower);
        if self.cleanups.drain(scope..).count() > 0 {
            return Err(self.unsupported(at, "a temporary with a destructor in a conditional operand"));
        }
        Ok((statements, result?))
    }

    /// `?:` for the effects of its arms.
    pub fn branch(
        &mut self,
        expression: Cursor<'u>,
        arm: impl Fn(&mut Self, Cursor<'u>) -> Lowered<()>,
    ) -> Lowered<()> {
        let [condition, then, otherwise] = expression.operands()[..] else { return Err(self.unknown(expression)) };
        let (span, condition) = (self.span(expression), self.value_as(condition, Type::Bool)?);
        if let Some(holds) = fold::constant(&condition) {
            return arm(self, if holds != 0 { then } else { otherwise });
        }
        let (then, ()) = self.arm(expression, |this| arm(this, then))?;
        let (otherwise, ()) = self.arm(expression, |this| arm(this, otherwise))?;
        // The C library's `assert(e)` is `e ? void() : __assert_fail(…)`.
        let failure = StmtKind::Assume { condition: fold::boolean(false), kind: AssumeKind::Assertion };
        let kind = match (&then[..], &otherwise[..]) {
            ([], [only]) if only.kind == failure => StmtKind::Assume { condition, kind: AssumeKind::Assertion },
            _ => StmtKind::If { condition, then, otherwise },
        };
        self.emit(span, kind);
        Ok(())
    }
}
