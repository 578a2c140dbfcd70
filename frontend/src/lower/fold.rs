//! Constructors of pure expressions, which fold constants.

use crate::clang::Constant;
use jaminan::{Expr, ExprKind, Op, Type};

pub fn constant(expr: &Expr) -> Option<i128> {
    match expr.kind {
        ExprKind::Const(value) => Some(expr.ty.number(value)),
        _ => None,
    }
}

pub fn zero(ty: Type) -> Expr {
    Expr::int(ty, 0)
}

pub fn boolean(value: bool) -> Expr {
    Expr::int(Type::Bool, value.into())
}

pub fn size(bytes: u64) -> Expr {
    Expr::int(Type::U64, bytes.into())
}

pub fn literal(ty: Type, constant: Constant) -> Expr {
    match constant {
        Constant::Integer(number) => convert(Expr::int(if number < 0 { Type::I64 } else { Type::U64 }, number), ty),
        Constant::Real(real) => Expr { ty, kind: ExprKind::Const(ty.of_real(real)) },
    }
}

pub fn op(ty: Type, op: Op, operands: Vec<Expr>) -> Expr {
    let values: Option<Vec<u64>> = operands.iter().map(|operand| Some(constant(operand)? as u64)).collect();
    match values.and_then(|values| op.apply(ty, operands[0].ty, &values)) {
        Some(value) => Expr { ty, kind: ExprKind::Const(value) },
        None => Expr::op(ty, op, operands),
    }
}

/// An operation whose result has the type of `left`.
pub fn binary(operation: Op, left: Expr, right: Expr) -> Expr {
    let right = convert(right, if matches!(operation, Op::Shl | Op::Shr) { Type::U32 } else { left.ty });
    op(left.ty, operation, vec![left, right])
}

pub fn compare(operation: Op, left: Expr, right: Expr) -> Expr {
    let right = convert(right, left.ty);
    op(Type::Bool, operation, vec![left, right])
}

pub fn not(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Op(Op::Not, mut operands) => operands.remove(0),
        _ => op(expr.ty, Op::Not, vec![expr]),
    }
}

pub fn select(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    match (then.ty, constant(&then), constant(&otherwise)) {
        (Type::Bool, _, Some(0)) => binary(Op::And, condition, then),
        (Type::Bool, Some(1), _) => binary(Op::Or, condition, otherwise),
        (ty, ..) => op(ty, Op::Select, vec![condition, then, otherwise]),
    }
}

pub fn convert(expr: Expr, to: Type) -> Expr {
    match expr.kind {
        _ if expr.ty == to => expr,
        ExprKind::Op(Op::Convert, mut operands) if to == Type::Bool && operands[0].ty == to => operands.remove(0),
        _ => op(to, Op::Convert, vec![expr]),
    }
}

/// C's integer promotion.
pub fn promoted(expr: Expr) -> Expr {
    if expr.ty.bytes() < 4 { convert(expr, Type::I32) } else { expr }
}

/// Constant steps are kept in bytes and added up, so a part of an object is its address and one constant.
pub fn offset(base: Expr, index: Expr, stride: i64) -> Expr {
    match constant(&index) {
        Some(index) => displace(base, (index as i64).wrapping_mul(stride)),
        None => {
            let index = if index.ty == Type::Bool { promoted(index) } else { index };
            Expr { ty: Type::Ptr, kind: ExprKind::Offset { base: base.into(), index: index.into(), stride } }
        }
    }
}

pub fn displace(address: Expr, bytes: i64) -> Expr {
    let (base, earlier) = split(&address);
    match earlier.wrapping_add(bytes) {
        0 => base.clone(),
        bytes => {
            let index = Expr::int(Type::I64, bytes.into()).into();
            Expr { ty: Type::Ptr, kind: ExprKind::Offset { base: base.clone().into(), index, stride: 1 } }
        }
    }
}

/// An address as a base and a constant number of bytes.
pub fn split(address: &Expr) -> (&Expr, i64) {
    match &address.kind {
        ExprKind::Offset { base, index, stride: 1 } => {
            constant(index).map_or((address, 0), |bytes| (base, bytes as i64))
        }
        _ => (address, 0),
    }
}

/// Whether evaluating it can divide an integer by zero.
pub fn may_trap(expr: &Expr) -> bool {
    let mut traps = false;
    expr.walk(&mut |inner| {
        if let ExprKind::Op(Op::Div | Op::Rem, operands) = &inner.kind {
            traps |= inner.ty.is_integer() && constant(&operands[1]).is_none_or(|divisor| divisor == 0);
        }
    });
    traps
}
