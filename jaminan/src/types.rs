//! Scalar types, and how their values sit in 64 bits.
//!
//! A value is a `u64` in canonical form: a signed integer sign-extended, a `bool` 0 or 1, anything else zero-extended
//! (a float as its IEEE bits). The null pointer is 0.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    Ptr,
}

impl Type {
    pub const ALL: [Type; 12] = {
        use Type::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, Ptr]
    };

    /// The integer type of a size in bytes.
    #[inline]
    pub fn integer(bytes: u64, signed: bool) -> Option<Type> {
        Type::ALL.into_iter().find(|ty| ty.is_integer() && ty.bytes() == bytes && ty.is_signed() == signed)
    }

    /// The size in memory.
    #[inline]
    pub fn bytes(self) -> u64 {
        match self {
            Type::Bool | Type::I8 | Type::U8 => 1,
            Type::I16 | Type::U16 => 2,
            Type::I32 | Type::U32 | Type::F32 => 4,
            Type::I64 | Type::U64 | Type::F64 | Type::Ptr => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Type::Bool | Type::Ptr)
    }

    /// The least and greatest [`Type::number`]; for a float, of its bits.
    #[inline]
    pub fn range(self) -> (i128, i128) {
        match self {
            Type::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }

    #[inline]
    pub fn holds(self, number: i128) -> bool {
        let (low, high) = self.range();
        (low..=high).contains(&number)
    }

    /// The canonical value with the same low bits.
    #[inline]
    pub fn wrap(self, bits: u64) -> u64 {
        match self {
            Type::Bool => u64::from(bits as u8 != 0),
            Type::I8 => bits as i8 as u64,
            Type::U8 => bits as u8 as u64,
            Type::I16 => bits as i16 as u64,
            Type::U16 => bits as u16 as u64,
            Type::I32 => bits as i32 as u64,
            Type::U32 | Type::F32 => bits as u32 as u64,
            Type::I64 | Type::U64 | Type::F64 | Type::Ptr => bits,
        }
    }

    /// The integer that a canonical value stands for; for a float, its bits.
    #[inline]
    pub fn number(self, value: u64) -> i128 {
        if self.is_signed() { value as i64 as i128 } else { value as i128 }
    }

    /// The real number that a canonical value stands for.
    #[inline]
    pub fn real(self, value: u64) -> f64 {
        match self {
            Type::F32 => f32::from_bits(value as u32) as f64,
            Type::F64 => f64::from_bits(value),
            _ => self.number(value) as f64,
        }
    }

    /// The nearest value of a float type; other types truncate and saturate, as PTX's `cvt` does.
    #[inline]
    pub fn of_real(self, real: f64) -> u64 {
        match self {
            Type::F32 => (real as f32).to_bits() as u64,
            Type::F64 => real.to_bits(),
            Type::Bool => u64::from(real != 0.0),
            _ => (real as i128).clamp(self.range().0, self.range().1) as u64,
        }
    }

    /// A canonical value as a person would write it.
    pub fn show(self, value: u64) -> String {
        match self {
            Type::Bool => (value != 0).to_string(),
            Type::F32 => format!("{:?}", f32::from_bits(value as u32)),
            Type::F64 => format!("{:?}", f64::from_bits(value)),
            Type::Ptr => format!("{value:#x}"),
            _ => self.number(value).to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
