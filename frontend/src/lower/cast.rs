//! Conversions. libclang does not give their kinds, so they follow from the two types.

use super::builder::Builder;
use super::layout::Inheritance;
use super::place::is_glvalue;
use super::{Lowered, fold};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::{Expr, Op, Type};

impl<'u> Builder<'_, 'u> {
    pub fn cast_value(&mut self, cast: Cursor<'u>, ty: Type) -> Lowered<Expr> {
        let operand = cast.last_operand().ok_or_else(|| self.unknown(cast))?;
        if is_glvalue(operand) {
            let place = self.place(cast)?;
            return Ok(self.load(&place, ty));
        }
        if cast.kind() == CXCursor_CXXReinterpretCastExpr {
            self.decayed(operand)
        } else {
            self.converted(cast, operand)
        }
    }

    /// The operand's value, ready for `Op::Convert` to the type of `cast`.
    pub fn converted(&mut self, cast: Cursor<'u>, operand: Cursor<'u>) -> Lowered<Expr> {
        let (value, from, to) = (self.decayed(operand)?, operand.ty(), cast.ty());
        if !from.is_pointer() || !to.is_pointer() {
            return Ok(value);
        }
        Ok(match self.distance(cast, from.pointee(), to.pointee())? {
            0 => value,
            bytes => {
                let pointer = self.pinned(self.current_span, value);
                let is_null = fold::compare(Op::Eq, pointer.clone(), fold::zero(Type::Ptr));
                fold::select(is_null, fold::zero(Type::Ptr), fold::displace(pointer, bytes))
            }
        })
    }

    /// The address of an object of type `from`, seen as a base or derived class `to`.
    pub fn related(&mut self, at: Cursor<'u>, address: Expr, from: Ty<'u>, to: Ty<'u>) -> Lowered<Expr> {
        Ok(fold::displace(address, self.distance(at, from, to)?))
    }

    fn distance(&mut self, at: Cursor<'u>, from: Ty<'u>, to: Ty<'u>) -> Lowered<i64> {
        if !from.is_record() || !to.is_record() {
            return Ok(0);
        }
        match (self.unit.inheritance(from, to), self.unit.inheritance(to, from)) {
            (Inheritance::At(bytes), _) => Ok(bytes as i64),
            (_, Inheritance::At(bytes)) => Ok(-(bytes as i64)),
            (Inheritance::Unknown, _) | (_, Inheritance::Unknown) => {
                Err(self.unsupported(at, format!("a conversion between `{}` and `{}`", from.name(), to.name())))
            }
            _ => Ok(0),
        }
    }
}
