//! Expressions for the object that they name.

use super::builder::{Builder, Place};
use super::value::launch_variable;
use super::{Lowered, call, fold, global};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::{Axis, Expr, ExprKind, Type};

/// Whether it names an object that is there already, rather than making a value.
pub fn is_glvalue(expression: Cursor) -> bool {
    let ty = expression.ty();
    if let Some(inner) = expression.wrapped() {
        let keeps_object = match expression.kind() {
            CXCursor_ParenExpr => true,
            _ if ty.is_aggregate() => inner.ty().is_aggregate() && (ty.is_array() || inner.ty().is_record()),
            _ if is_conversion(inner) => ty.same(inner.ty()),
            _ => ty.is_similar(inner.ty()) && (ty.is_const() || ty.is_volatile() || ty.is_function()),
        };
        return keeps_object && is_glvalue(inner);
    }
    match expression.kind() {
        CXCursor_DeclRefExpr | CXCursor_MemberRefExpr => {
            expression.referenced().is_some_and(|named| named.kind() != CXCursor_EnumConstantDecl)
        }
        CXCursor_ArraySubscriptExpr | CXCursor_StringLiteral | CXCursor_CompoundAssignOperator => true,
        CXCursor_UnaryOperator => {
            matches!(
                expression.unary_operator(),
                CXUnaryOperator_Deref | CXUnaryOperator_PreInc | CXUnaryOperator_PreDec
            )
        }
        CXCursor_BinaryOperator => match expression.binary_operator() {
            CXBinaryOperator_Comma => expression.last_operand().is_some_and(is_glvalue),
            operator => {
                matches!(operator, CXBinaryOperator_Assign | CXBinaryOperator_PtrMemD | CXBinaryOperator_PtrMemI)
            }
        },
        CXCursor_ConditionalOperator => expression.operands().into_iter().skip(1).all(is_glvalue),
        CXCursor_CallExpr => call::returns_reference(expression),
        // A cast to anything but a reference gets its operand read, or copied, first.
        _ => expression.is_explicit_cast() && !ty.is_void() && expression.last_operand().is_some_and(is_glvalue),
    }
}

/// The call of a conversion function, whose wrapper reads nothing.
fn is_conversion(call: Cursor) -> bool {
    call.kind() == CXCursor_CallExpr && call.referenced().is_some_and(|it| it.kind() == CXCursor_ConversionFunction)
}

/// Whether only `.` leads to it from a value, and through no reference.
pub fn is_part_of_temporary(expression: Cursor) -> bool {
    let member = expression.unwrapped();
    let is_part = member.kind() == CXCursor_MemberRefExpr
        && member.referenced().is_some_and(|field| field.kind() == CXCursor_FieldDecl && !field.ty().is_reference());
    let whole = written_object(member).filter(|whole| is_part && whole.ty().is_record());
    whole.is_some_and(|whole| !is_glvalue(whole) || is_part_of_temporary(whole))
}

/// Whether a reference to `ty` is bound to the expression with no conversion.
fn may_be_seen_as<'u>(expression: Cursor<'u>, ty: Ty<'u>) -> bool {
    ty.same(expression.ty()) || (ty.is_similar(expression.ty()) && is_glvalue(expression))
}

impl<'u> Builder<'_, 'u> {
    /// A value that is no object yet is put in a temporary.
    pub fn place(&mut self, expression: Cursor<'u>) -> Lowered<Place> {
        let place = self.deeper(expression, |this| this.try_place(expression));
        let place = self.or_unknown(expression, place, |this, gap| {
            Place::at(this.havoc(gap.span, Type::Ptr, gap.detail), gap.span)
        })?;
        Ok(Place { volatile: expression.ty().is_volatile(), ..place })
    }

    /// What a reference to `ty` binds to.
    pub fn referent(&mut self, expression: Cursor<'u>, ty: Ty<'u>) -> Lowered<Place> {
        if !may_be_seen_as(expression, ty) && !expression.ty().is_aggregate() {
            return self.materialize(expression, ty);
        }
        let place = self.place(expression)?;
        if let (Some(_), Some(scalar)) = (place.bits, ty.scalar()) {
            let (value, copy) = (self.load(&place, scalar), self.slot(String::new(), place.span, ty));
            self.store(&copy, value);
            return Ok(copy);
        }
        let address = self.related(expression, place.address.clone(), expression.ty(), ty)?;
        Ok(Place { address, ..place })
    }

    fn try_place(&mut self, expression: Cursor<'u>) -> Lowered<Place> {
        let ty = expression.ty();
        if let Some(inner) = expression.wrapped() {
            let keeps_object = may_be_seen_as(inner, ty) || (ty.is_record() && inner.ty().is_record()) || ty.is_array();
            return if keeps_object { self.referent(inner, ty) } else { self.materialize(expression, ty) };
        }
        if !is_glvalue(expression) {
            return match expression.operands()[..] {
                // `T &reference{object}`
                [only] if expression.kind() == CXCursor_InitListExpr && ty.same(only.ty()) => self.place(only),
                _ => self.materialize(expression, ty),
            };
        }
        let span = self.span(expression);
        let address = match (expression.kind(), &expression.operands()[..]) {
            (CXCursor_DeclRefExpr, _) => return Ok(Place { span, ..self.named(expression)? }),
            (CXCursor_MemberRefExpr, _) => return Ok(Place { span, ..self.member(expression)? }),
            (CXCursor_ArraySubscriptExpr, &[left, right]) => {
                let (first, second) = (self.decayed(left)?, self.decayed(right)?);
                let (base, index) = if first.ty == Type::Ptr { (first, second) } else { (second, first) };
                fold::offset(base, index, self.bytes(expression, ty)? as i64)
            }
            (CXCursor_StringLiteral, _) => self.string(expression)?,
            (CXCursor_UnaryOperator, &[operand]) => match expression.unary_operator() {
                CXUnaryOperator_Deref => self.decayed(operand)?,
                _ => return Ok(self.step(expression, operand)?.0),
            },
            (CXCursor_BinaryOperator, &[first, second]) if expression.binary_operator() == CXBinaryOperator_Comma => {
                self.discard(first)?;
                return self.place(second);
            }
            (CXCursor_BinaryOperator | CXCursor_CompoundAssignOperator, &[left, right]) => {
                return Ok(self.assign(expression, left, right)?.0);
            }
            (CXCursor_ConditionalOperator, _) => self.conditional(expression, |this, arm| this.address(arm))?,
            (CXCursor_CallExpr, _) => self.call(expression, None)?.ok_or_else(|| self.unknown(expression))?,
            (CXCursor_CXXReinterpretCastExpr, &[.., operand]) => self.address(operand)?,
            (_, &[.., operand]) if expression.is_explicit_cast() => {
                let address = self.address(operand)?;
                self.related(expression, address, operand.ty(), ty)?
            }
            _ => return Err(self.unknown(expression)),
        };
        Ok(Place::at(address, span))
    }

    pub fn address(&mut self, expression: Cursor<'u>) -> Lowered<Expr> {
        match self.place(expression)? {
            Place { address, bits: None, .. } => Ok(address),
            _ => Err(self.unsupported(expression, "a bit field in this position")),
        }
    }

    /// A temporary, which lives until the end of the full expression.
    pub fn materialize(&mut self, expression: Cursor<'u>, ty: Ty<'u>) -> Lowered<Place> {
        let span = self.span(expression);
        let place = self.slot(String::new(), span, ty);
        if ty.scalar().is_none() {
            self.begin_lifetime(&place);
        }
        self.initialize(&place, ty, expression)?;
        self.destroy_later(place.clone(), ty);
        Ok(place)
    }

    fn named(&mut self, expression: Cursor<'u>) -> Lowered<Place> {
        let named = expression.referenced().ok_or_else(|| self.unknown(expression))?;
        if let Some(place) = self.locals.get(&named) {
            return Ok(place.clone());
        }
        let span = self.span(expression);
        if named.is_function() {
            return Ok(Place::at(self.function_address(expression, named)?, span));
        }
        if let Some(builtin) = launch_variable(named) {
            let copy = self.slot(named.name(), span, named.ty());
            self.begin_lifetime(&copy);
            for axis in Axis::ALL {
                let value = Expr { ty: Type::U32, kind: ExprKind::Builtin(builtin, axis) };
                self.store(&copy.displaced(axis as u64 * Type::U32.bytes()), value);
            }
            return Ok(copy);
        }
        let is_variable = named.is_variable();
        if is_variable && (global::is_global(named) || self.is_outer_constant(named)) {
            let place = Place::at(self.unit.global(named), span);
            return Ok(if named.ty().is_reference() { Place::at(self.load(&place, Type::Ptr), span) } else { place });
        }
        if is_variable && named.name().is_empty() && named.parent() == Some(self.owner) {
            return Ok(self.storage(named, named.ty()));
        }
        Err(self.unsupported(expression, format!("a use of `{}`, whose declaration is not modelled", named.name())))
    }

    fn member(&mut self, expression: Cursor<'u>) -> Lowered<Place> {
        let member = expression.referenced().ok_or_else(|| self.unknown(expression))?;
        if member.kind() != CXCursor_FieldDecl {
            self.discard_object(expression)?;
            return self.named(expression);
        }
        let (object, class) = self.object(expression)?;
        self.named_field(expression, &object, class, member)
    }

    /// The field, or what it refers to.
    pub fn named_field(&mut self, at: Cursor<'u>, object: &Place, class: Ty<'u>, member: Cursor<'u>) -> Lowered<Place> {
        let place = self.field(at, object, class, member)?;
        Ok(if member.ty().is_reference() { Place::at(self.load(&place, Type::Ptr), place.span) } else { place })
    }

    /// The `x` of `x.m` or `x->m`, which may be an unwritten `this`, and its class.
    pub fn object(&mut self, member: Cursor<'u>) -> Lowered<(Place, Ty<'u>)> {
        let span = self.span(member);
        match written_object(member) {
            Some(pointer) if pointer.ty().is_pointer() => {
                Ok((Place::at(self.value(pointer)?, span), pointer.ty().pointee()))
            }
            Some(object) => Ok((Place { span, ..self.place(object)? }, object.ty())),
            None => self.this(member).map(|(this, class)| (Place::at(this, span), class)),
        }
    }

    /// Evaluates the object through which a static member is named.
    pub fn discard_object(&mut self, member: Cursor<'u>) -> Lowered<()> {
        let object = written_object(member).filter(|_| member.kind() == CXCursor_MemberRefExpr);
        object.map_or(Ok(()), |object| self.discard(object))
    }

    pub fn this(&mut self, at: Cursor<'u>) -> Lowered<(Expr, Ty<'u>)> {
        self.this.clone().ok_or_else(|| self.unsupported(at, "`this` where no object is known"))
    }
}

/// A member's other operands are template arguments.
fn written_object(member: Cursor) -> Option<Cursor> {
    member.operands().into_iter().find(|operand| operand.ty().is_record() || operand.ty().is_pointer())
}
