//! Builds an object in a given place.
//!
//! libclang shows a braced list as it is written, so the braces left out, the conversions and the zeros are supplied
//! here, by walking the object's type.

use super::builder::{Builder, Place};
use super::place::is_glvalue;
use super::special::Special;
use super::value::evaluated;
use super::{Lowered, call, fold, is_builtin};
use crate::clang::{Constant, Cursor, Ty};
use clang_sys::*;
use jaminan::{Expr, StmtKind, Type};
use std::collections::VecDeque;

/// The array behind a `std::initializer_list` that is made from braces.
pub fn backing_array(list: Cursor) -> Option<Cursor> {
    std::iter::successors(Some(list), |outer| outer.wrapped())
        .find(|inner| inner.ty().is_array())
        .filter(|_| list.ty().is_record())
}

/// `.field = value` or `[index] = value`, as its designators and its value.
fn designated(item: Cursor) -> Option<(Vec<Cursor>, Cursor)> {
    let mut children = (item.kind() == CXCursor_UnexposedExpr && item.ty().is_void()).then(|| item.children())?;
    children.pop().map(|value| (children, value))
}

impl<'u> Builder<'_, 'u> {
    pub fn initialize(&mut self, place: &Place, ty: Ty<'u>, expression: Cursor<'u>) -> Lowered<()> {
        if !ty.is_aggregate() {
            if expression.ty().is_record() && !ty.is_reference() {
                return Err(self.unsupported(expression, "a conversion function called from a braced list"));
            }
            let value = self.passed(expression, ty)?;
            self.store(place, value);
            return Ok(());
        }
        let result = self.deeper(expression, |this| this.initialize_aggregate(place, ty, expression));
        self.or_unknown(expression, result, |this, gap| this.fill_unknown(place, ty, &gap.detail))
    }

    fn initialize_aggregate(&mut self, place: &Place, ty: Ty<'u>, expression: Cursor<'u>) -> Lowered<()> {
        if expression.unwrapped().kind() == CXCursor_StringLiteral && ty.is_array() {
            return self.initialize_string(place, ty, expression.unwrapped());
        }
        if is_glvalue(expression) {
            return self.copy_object(place, ty, expression);
        }
        match (expression.kind(), &expression.operands()[..]) {
            (CXCursor_InitListExpr, &[only]) if ty.same(only.ty()) => self.initialize(place, ty, only),
            (CXCursor_InitListExpr, items) => self.initialize_list(place, ty, expression, items),
            (CXCursor_CallExpr, _) if call::Call::of(expression).is_none() => self.construct(place, expression, true),
            (CXCursor_CallExpr, _) if ty.same(expression.ty()) => self.call(expression, Some(place)).map(drop),
            (CXCursor_LambdaExpr, _) => self.capture(place, expression),
            (CXCursor_ConditionalOperator, _) => self.branch(expression, |this, arm| this.initialize(place, ty, arm)),
            (CXCursor_StmtExpr, _) => {
                self.statement_expression(expression, |this, last| this.initialize(place, ty, last))
            }
            (CXCursor_BinaryOperator, &[first, second]) if expression.binary_operator() == CXBinaryOperator_Comma => {
                self.discard(first)?;
                self.initialize(place, ty, second)
            }
            (CXCursor_BuiltinBitCastExpr, &[.., source]) => {
                let (from, bytes) = (self.place(source)?, self.bytes(expression, ty)?);
                self.copy(place, &from, ty, bytes);
                Ok(())
            }
            (CXCursor_CompoundLiteralExpr, &[.., list]) => self.initialize(place, ty, list),
            // `member()` in a constructor.
            (CXCursor_UnexposedExpr, []) if ty.same(expression.ty()) => self.value_initialize(expression, place, ty),
            // The copy of an array, element by element.
            (CXCursor_UnexposedExpr, &[source, _]) if ty.is_array() && ty.same(source.ty()) => {
                self.copy_object(place, ty, source)
            }
            (_, &[.., inner]) if expression.is_explicit_cast() || expression.wrapped().is_some() => match inner.ty() {
                same if same.same(ty) => self.initialize(place, ty, inner),
                array if array.is_array() && ty.is_record() => self.initialize_view(place, ty, inner),
                _ => Err(self.unknown(expression)),
            },
            _ => Err(self.unknown(expression)),
        }
    }

    /// A copy that shows no call to a constructor.
    fn copy_object(&mut self, place: &Place, ty: Ty<'u>, source: Cursor<'u>) -> Lowered<()> {
        let from = self.referent(source, ty)?;
        self.copy_construct(source, place, &from, ty)
    }

    /// A `std::initializer_list` is a pointer and a length.
    fn initialize_view(&mut self, place: &Place, ty: Ty<'u>, array: Cursor<'u>) -> Lowered<()> {
        let scalars: Vec<_> = ty.fields().into_iter().map(|field| field.ty().scalar()).collect();
        let ([Some(Type::Ptr), Some(Type::U64)], Some(count)) = (&scalars[..], array.ty().count()) else {
            return Err(self.unknown(array));
        };
        let first = self.address(array)?;
        self.store(place, first);
        self.store(&place.displaced(Type::Ptr.bytes()), fold::size(count));
        Ok(())
    }

    fn initialize_string(&mut self, place: &Place, ty: Ty<'u>, literal: Cursor<'u>) -> Lowered<()> {
        let (bytes, element) = (self.string_bytes(literal)?, self.scalar_type(literal, ty.element())?);
        self.zero(literal, place, ty)?;
        for (at, byte) in bytes.into_iter().enumerate() {
            self.store(&place.displaced(at as u64), Expr::int(element, byte.into()));
        }
        Ok(())
    }

    pub fn zero(&mut self, at: Cursor<'u>, place: &Place, ty: Ty<'u>) -> Lowered<()> {
        if let Some(scalar) = ty.scalar() {
            self.store(place, fold::zero(scalar));
        } else if !ty.is_record() || self.unit.record(ty).data_bytes > 0 {
            let bytes = fold::size(self.bytes(at, ty)?);
            self.emit(place.span, StmtKind::Fill { to: place.address.clone(), value: fold::zero(Type::U8), bytes });
        }
        Ok(())
    }

    fn initialize_list(&mut self, place: &Place, ty: Ty<'u>, list: Cursor<'u>, items: &[Cursor<'u>]) -> Lowered<()> {
        let mut items: VecDeque<Cursor> = items.iter().copied().collect();
        let (body, complete) = self.nested(|this| this.fill_from(list, place, ty, &mut items, true));
        if let Some(&extra) = items.front().filter(|_| complete.is_ok()) {
            return Err(self.unknown(extra));
        }
        if !complete? {
            self.zero(list, place, ty)?;
        }
        self.statements.extend(body);
        Ok(())
    }

    /// Initialises an aggregate's parts from the front of `items`; `braced` if the list is its own. The result says
    /// whether every part was given, so that none relies on being zeroed first.
    fn fill_from(
        &mut self,
        list: Cursor<'u>,
        place: &Place,
        ty: Ty<'u>,
        items: &mut VecDeque<Cursor<'u>>,
        braced: bool,
    ) -> Lowered<bool> {
        if ty.is_array() {
            return self.fill_array(list, place, ty, items, braced);
        }
        let record = self.unit.record(ty);
        let mut complete = !record.is_union;
        for (base, base_type) in self.bases(list, place, ty)? {
            complete &= self.fill_part(list, &base, base_type, items)?;
        }
        for &field in record.fields.iter().filter(|field| field.bit_width().is_none() || !field.name().is_empty()) {
            let part = self.field(list, place, ty, field)?;
            let designator = items.front().and_then(|&item| designated(item)).filter(|_| braced);
            match designator {
                Some((names, value)) if names.len() == 1 && names[0].referenced() == Some(field) => items[0] = value,
                Some(_) if record.is_union => continue,
                _ => {}
            }
            if items.front().is_some_and(|&item| designated(item).is_none()) {
                complete &= self.fill_part(list, &part, field.ty(), items)?;
            } else if !self.default_member(place, ty, field)? {
                complete = false;
                self.default_construct(list, &part, field.ty())?;
            }
            if record.is_union {
                break;
            }
        }
        Ok(complete)
    }

    fn fill_array(
        &mut self,
        list: Cursor<'u>,
        place: &Place,
        ty: Ty<'u>,
        items: &mut VecDeque<Cursor<'u>>,
        braced: bool,
    ) -> Lowered<bool> {
        let (element, count) = (ty.element(), ty.count().unwrap_or(0));
        let stride = self.bytes(list, element)?;
        let (mut next, mut complete) = (0, true);
        while let Some(&item) = items.front() {
            match designated(item)
                .map(|(indices, value)| (indices.iter().map(|index| index.evaluate()).collect::<Vec<_>>(), value))
            {
                None => {}
                Some((indices, value)) => match indices[..] {
                    [Some(Constant::Integer(index))] if braced && element.is_pod() => {
                        (next, items[0], complete) = (index as u64, value, false)
                    }
                    _ => break,
                },
            }
            if next >= count {
                break;
            }
            complete &= self.fill_part(list, &place.displaced(next * stride), element, items)?;
            next += 1;
        }
        if next < count && self.unit.has_special(element, Special::Construction) {
            let rest = place.displaced(next * stride);
            self.each_element(list, &rest, element, count - next, |this, one| {
                this.default_construct(list, one, element)
            })?;
        }
        Ok(complete && next >= count)
    }

    fn fill_part(
        &mut self,
        list: Cursor<'u>,
        part: &Place,
        ty: Ty<'u>,
        items: &mut VecDeque<Cursor<'u>>,
    ) -> Lowered<bool> {
        let Some(&item) = items.front().filter(|&&item| designated(item).is_none()) else {
            return self.default_construct(list, part, ty).map(|()| false);
        };
        let is_whole = !ty.is_aggregate()
            || ty.same(item.ty())
            || (item.kind() == CXCursor_InitListExpr && !self.unit.has_constructors(ty))
            || (ty.is_array()
                && ty.element().scalar().is_some_and(|unit| unit.bytes() == 1)
                && item.unwrapped().kind() == CXCursor_StringLiteral);
        if ty.is_reference() && !is_glvalue(item) && self.unit.has_special(ty.pointee(), Special::Destruction) {
            return Err(self.unsupported(item, "a temporary that a reference member keeps alive"));
        }
        if is_whole {
            items.pop_front();
            return self.initialize(part, ty, item).map(|()| true);
        }
        if self.unit.has_constructors(ty) {
            items.pop_front();
            return self.convert_item(part, ty, item).map(|()| true);
        }
        self.deeper(item, |this| this.fill_from(list, part, ty, items, false))
    }

    /// An item that calls a constructor which libclang does not show. It is known only if one alone could be meant.
    fn convert_item(&mut self, part: &Place, ty: Ty<'u>, item: Cursor<'u>) -> Lowered<()> {
        let arguments = if item.kind() == CXCursor_InitListExpr { item.operands() } else { vec![item] };
        if arguments.is_empty() {
            return self.value_initialize(item, part, ty);
        }
        // The built-in classes that take a number are numbers, and their zero has no bit set.
        let is_zero = |argument: &Cursor| {
            argument.children().is_empty()
                && evaluated(*argument, Type::Bool).and_then(|value| fold::constant(&value)) == Some(0)
        };
        let is_number = ty.bytes().is_some_and(|bytes| bytes <= 2 * arguments.len().min(2) as u64)
            && ty.declaration().is_some_and(is_builtin);
        if is_number && arguments.iter().all(is_zero) {
            return self.zero(item, part, ty);
        }
        // A pair of them is made of its two halves.
        if let (&[x, y], true) = (&ty.fields()[..], is_number && arguments.len() == 2) {
            let mut halves = VecDeque::from(arguments);
            return [x, y].into_iter().try_for_each(|half| {
                let place = self.field(item, part, ty, half)?;
                self.fill_part(item, &place, half.ty(), &mut halves).map(drop)
            });
        }
        let matches = |constructor: &Cursor<'u>| {
            let parameters = constructor.ty().parameters();
            parameters.len() == arguments.len()
                && std::iter::zip(parameters, &arguments)
                    .all(|(parameter, argument)| parameter.without_reference().same(argument.ty()))
        };
        let mut constructors = self.unit.members(ty, CXCursor_Constructor);
        if is_number && !constructors.iter().any(matches) {
            let instances = self.unit.instances().iter().filter(|member| member.kind() == CXCursor_Constructor);
            constructors.extend(instances.filter(|member| member.parent() == ty.declaration()));
        }
        match constructors.into_iter().filter(matches).collect::<Vec<_>>()[..] {
            [constructor] if !constructor.is_defaulted() => {
                let args = self.arguments(Some(constructor), constructor.ty(), &arguments)?;
                self.call_special(part, constructor, args)
            }
            _ => Err(self.unsupported(item, format!("a constructor of `{}` called from a braced list", ty.name()))),
        }
    }
}
