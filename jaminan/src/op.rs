//! The pure operations, and the one definition of what they compute.

use crate::{MathFn, Type};

/// Operands have the result's type, unless a variant says otherwise. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// Rounds towards zero on integers.
    Div,
    /// Integers only; has the sign of the dividend.
    Rem,
    /// The amount is a `u32`; one beyond the width shifts every bit out, as in PTX.
    Shl,
    /// As `Shl`; arithmetic on signed types.
    Shr,
    /// Bitwise, on integers and `bool`, as are `Or`, `Xor` and `Not`. Both operands are always evaluated.
    And,
    Or,
    Xor,
    Not,
    Neg,
    Min,
    Max,
    /// Two operands of any one type, pointers included, to `bool`; as are `Ne`, `Lt` and `Le`.
    Eq,
    Ne,
    Lt,
    Le,
    /// A `bool`, the value if it holds, and the value if not.
    Select,
    /// C's conversion from any type: to `bool` it tests for zero, and a pointer converts as a `u64` does.
    Convert,
    /// The same bits, from a type of the same size.
    Reinterpret,
    /// The upper half of the double-width product.
    MulHigh,
    Popcount,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    /// Floats only.
    Math(MathFn),
}

impl Op {
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Not | Neg | Convert | Reinterpret | Popcount | LeadingZeros | TrailingZeros | ReverseBits => 1,
            Add | Sub | Mul | Div | Rem | Shl | Shr | And | Or | Xor | Min | Max | Eq | Ne | Lt | Le | MulHigh => 2,
            Select => 3,
            Math(function) => function.arity(),
        }
    }

    /// The result of type `to`, for canonical operands of which the first has type `from`.
    /// `None` for an integer division by zero.
    #[inline]
    pub fn apply(self, to: Type, from: Type, operands: &[u64]) -> Option<u64> {
        let a = operands[0];
        let b = operands.get(1).copied().unwrap_or(0);
        match self {
            Op::Select => Some(if a != 0 { b } else { operands[2] }),
            Op::Reinterpret => Some(to.wrap(a)),
            Op::Convert => Some(convert(to, from, a)),
            Op::Math(function) => Some(function.apply(to, operands)),
            _ if from.is_float() => self.on_floats(from, from.real(a), from.real(b)),
            _ => self.on_integers(from, a, b).map(|bits| to.wrap(bits)),
        }
    }

    #[inline]
    fn on_integers(self, ty: Type, a: u64, b: u64) -> Option<u64> {
        let (x, y) = (ty.number(a), ty.number(b));
        let spare = 64 - ty.bits();
        Some(match self {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::Div => x.checked_div(y)? as u64,
            Op::Rem => x.checked_rem(y)? as u64,
            Op::Shl => a.checked_shl(b as u32).unwrap_or(0),
            Op::Shr => (x >> b.min(64)) as u64,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Not if ty == Type::Bool => a ^ 1,
            Op::Not => !a,
            Op::Neg => a.wrapping_neg(),
            Op::Min => x.min(y) as u64,
            Op::Max => x.max(y) as u64,
            Op::Eq => u64::from(a == b),
            Op::Ne => u64::from(a != b),
            Op::Lt => u64::from(x < y),
            Op::Le => u64::from(x <= y),
            Op::MulHigh => (x.wrapping_mul(y) >> ty.bits()) as u64,
            Op::Popcount => (a << spare).count_ones().into(),
            Op::LeadingZeros => (a << spare).leading_zeros().min(ty.bits()).into(),
            Op::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
            Op::ReverseBits => (a << spare).reverse_bits(),
            Op::Select | Op::Convert | Op::Reinterpret | Op::Math(_) => return None,
        })
    }

    /// `f64` has over twice the digits of `f32`, so rounding its result again gives the correctly rounded `f32`.
    #[inline]
    fn on_floats(self, ty: Type, x: f64, y: f64) -> Option<u64> {
        Some(match self {
            Op::Add => ty.of_real(x + y),
            Op::Sub => ty.of_real(x - y),
            Op::Mul => ty.of_real(x * y),
            Op::Div => ty.of_real(x / y),
            Op::Neg => ty.of_real(-x),
            Op::Min => ty.of_real(x.min(y)),
            Op::Max => ty.of_real(x.max(y)),
            Op::Eq => u64::from(x == y),
            Op::Ne => u64::from(x != y),
            Op::Lt => u64::from(x < y),
            Op::Le => u64::from(x <= y),
            _ => return None,
        })
    }
}

#[inline]
fn convert(to: Type, from: Type, value: u64) -> u64 {
    match to {
        _ if from.is_float() => to.of_real(from.real(value)),
        Type::Bool => u64::from(value != 0),
        Type::F32 => (from.number(value) as f32).to_bits().into(),
        Type::F64 => from.real(value).to_bits(),
        _ => to.wrap(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(op: Op, to: Type, from: Type, operands: &[i64]) -> Option<i128> {
        let operands: Vec<u64> = operands.iter().map(|&n| n as u64).collect();
        op.apply(to, from, &operands).map(|value| to.number(value))
    }

    #[test]
    fn integers_follow_c_and_ptx() {
        use Type::*;
        assert_eq!(number(Op::Sub, U32, U32, &[0, 1]), Some(0xffff_ffff));
        assert_eq!(number(Op::Div, I32, I32, &[-7, 2]), Some(-3));
        assert_eq!(number(Op::Rem, I32, I32, &[-7, 2]), Some(-1));
        assert_eq!(number(Op::Div, I32, I32, &[1, 0]), None);
        assert_eq!(number(Op::Shr, I32, I32, &[-8, 40]), Some(-1));
        assert_eq!(number(Op::Shl, U32, U32, &[1, 32]), Some(0));
        assert_eq!(number(Op::Convert, I8, U32, &[200]), Some(-56));
        assert_eq!(number(Op::Convert, Bool, U32, &[256]), Some(1));
        assert_eq!(number(Op::MulHigh, U64, U64, &[-1, -1]), Some(u64::MAX as i128 - 1));
        assert_eq!(number(Op::Popcount, I32, I32, &[-1]), Some(32));
        assert_eq!(number(Op::LeadingZeros, U32, U32, &[0]), Some(32));
        assert_eq!(number(Op::ReverseBits, U32, U32, &[1]), Some(1 << 31));
    }

    #[test]
    fn float_to_integer_saturates() {
        let convert = |real| Op::Convert.apply(Type::U32, Type::F32, &[Type::F32.of_real(real)]);
        assert_eq!([convert(-3.0), convert(2.9), convert(1e20)], [Some(0), Some(2), Some(u32::MAX.into())]);
    }
}
