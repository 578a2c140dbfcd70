//! Describes types as the IR's shapes.

use super::Lowerer;
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::{Field, Shape, Type};
use std::sync::Arc;

/// How many pointers deep a shape is described.
const MAX_INDIRECTION: usize = 8;

impl<'u> Lowerer<'u> {
    pub fn shape(&mut self, ty: Ty<'u>) -> Arc<Shape> {
        self.describe(ty, &mut Vec::new())
    }

    /// `open` holds the records that are being described.
    fn describe(&mut self, ty: Ty<'u>, open: &mut Vec<Ty<'u>>) -> Arc<Shape> {
        if let Some(known) = self.shapes.get(&ty.key()) {
            return known.clone();
        }
        let shape = Arc::new(match ty.scalar() {
            Some(Type::Ptr) => {
                let pointee = ty.pointee();
                let is_open = open.iter().any(|outer| outer.same(pointee.innermost_element()));
                let is_opaque =
                    is_open || open.len() > MAX_INDIRECTION || pointee.is_function() || pointee.bytes().is_none();
                Shape::Pointer(if is_opaque { Shape::Scalar(Type::U8).into() } else { self.describe(pointee, open) })
            }
            Some(scalar) => ty
                .declaration()
                .and_then(|declaration| enumeration(declaration, scalar))
                .unwrap_or(Shape::Scalar(scalar)),
            None if ty.is_array() => Shape::Array { element: self.describe(ty.element(), open), count: ty.count() },
            None => {
                let mut fields = Vec::new();
                if ty.is_record() && ty.bytes().is_some() {
                    open.push(ty);
                    self.collect_fields(ty, 0, open, &mut fields);
                    open.pop();
                }
                Shape::Record { bytes: ty.bytes().unwrap_or(0), fields }
            }
        });
        // Inside a record, a pointer's shape depends on what is open.
        if open.is_empty() || ty.is_record() {
            self.shapes.insert(ty.key(), shape.clone());
        }
        shape
    }

    fn collect_fields(&mut self, class: Ty<'u>, start: u64, open: &mut Vec<Ty<'u>>, fields: &mut Vec<Field>) {
        let record = self.record(class);
        for base in record.bases.iter().flatten() {
            base.offset.into_iter().for_each(|offset| self.collect_fields(base.ty, start + offset, open, fields));
        }
        let captures = class.declaration().and_then(|class| self.captures(class));
        for (at, &field) in record.fields.iter().enumerate().filter(|(_, field)| field.bit_width().is_none()) {
            let offset = start + field.bit_offset().unwrap_or(0) / 8;
            let (name, ty) = match captures.as_ref().and_then(|captures| captures.get(at)) {
                Some(capture) => (capture.variable.map_or("this".into(), Cursor::name), capture.ty),
                None => (field.name(), field.ty()),
            };
            if ty.declaration().is_some_and(Cursor::is_anonymous_member) {
                self.collect_fields(ty, offset, open, fields);
            } else {
                fields.push(Field { name, offset, shape: self.describe(ty, open) });
            }
        }
    }
}

/// With no fixed underlying type, an enumeration holds the values of the smallest bit field that fits its enumerators.
fn enumeration(declaration: Cursor, ty: Type) -> Option<Shape> {
    let head =
        (declaration.kind() == CXCursor_EnumDecl && !declaration.is_scoped_enum()).then(|| declaration.printed())?;
    if head.split('{').next()?.contains(" : ") || ty.bytes() > 4 {
        return None;
    }
    let values = declaration.children_of_kind(CXCursor_EnumConstantDecl).into_iter();
    let values: Vec<i64> = values.map(|value| ty.number(ty.wrap(value.enumerator_value() as u64)) as i64).collect();
    let magnitude = values.iter().map(|&value| value.max(!value) as u64).max()?;
    let high = (magnitude + 1).next_power_of_two() as i64 - 1;
    let low = if values.iter().any(|&value| value < 0) { !high } else { 0 };
    Some(Shape::Enum { ty, low, high: if low == 0 { high.max(1) } else { high } })
}
