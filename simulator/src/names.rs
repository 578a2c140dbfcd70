//! Finds arrays and cells by their names in the source.

use crate::memory::contents::each_scalar;
use crate::{Array, Cell, Simulator};
use jaminan::{Shape, Type};
use std::sync::Arc;

impl Simulator<'_> {
    /// The arrays in global and constant memory that the kernel can name, with their names and shapes.
    pub fn arrays(&self) -> impl Iterator<Item = (&str, Array, Arc<Shape>)> {
        let params = self.leaves().filter_map(|leaf| match leaf.shape {
            Shape::Pointer(element) => Some((leaf.path.as_str(), Array::Param(leaf.path.clone()), array_of(element))),
            _ => None,
        });
        let globals = self.code.layout.device.iter().map(|&id| (id, self.program.global(id)));
        params.chain(globals.map(|(id, global)| (global.name.as_str(), id.into(), global.shape.clone())))
    }

    /// The array, byte offset and type of a scalar such as `bodies[2].mass` or `rows[1][0]`.
    pub fn find_cell(&self, name: &str) -> Option<(Array, i64, Type)> {
        let (array, offset, shape) = self.find_part(name)?;
        Some((array, offset, shape.scalar().filter(|&ty| ty != Type::Ptr && offset.unsigned_abs() < 1 << 44)?))
    }

    /// A cell as the scalars that the source declares there, which differ from it after a cast. Bytes that it does
    /// not cover count as 0.
    pub fn name_cells(&self, array: &Array, cell: &Cell) -> Vec<(String, Cell)> {
        let name = match array {
            Array::Param(path) => path,
            Array::Global(id) => &self.program.global(*id).name,
        };
        let Some((_, _, shape)) = self.find_part(name) else { return Vec::new() };
        let shape = match (&*shape, array) {
            (Shape::Pointer(element), Array::Param(_)) => array_of(element),
            _ => shape,
        };
        let bits = u128::from(cell.value) & ((1 << cell.ty.bits()) - 1);
        let mut cells = Vec::new();
        each_scalar(&shape, cell.offset..cell.offset + cell.ty.bytes() as i64, &mut |offset, scalar| {
            if let Some(ty) = scalar.scalar().filter(|&ty| ty != Type::Ptr) {
                let value = ty.wrap((bits << 64 >> (64 + 8 * (offset - cell.offset))) as u64);
                cells.push((shape.element_name(name, offset.into(), ty.bytes()), Cell { offset, ty, value }));
            }
        });
        cells
    }

    fn find_part(&self, name: &str) -> Option<(Array, i64, Arc<Shape>)> {
        self.arrays().find_map(|(prefix, mut array, mut shape)| {
            let (mut rest, mut offset) = (name.strip_prefix(prefix)?, 0i64);
            while !rest.is_empty() {
                let (inner, bytes, after) = match &*shape {
                    Shape::Pointer(element) => {
                        (array, offset) = (Array::Param(name[..name.len() - rest.len()].to_owned()), 0);
                        (array_of(element), 0, rest)
                    }
                    _ => step_into(&shape, rest)?,
                };
                (shape, offset, rest) = (inner, offset.checked_add(bytes)?, after);
            }
            Some((array, offset, shape))
        })
    }
}

fn array_of(element: &Arc<Shape>) -> Arc<Shape> {
    Arc::new(Shape::Array { element: element.clone(), count: None })
}

/// Reads one `[index]` or `.field`. Returns the part's shape and offset, and the rest of the text.
fn step_into<'a>(shape: &Shape, text: &'a str) -> Option<(Arc<Shape>, i64, &'a str)> {
    match shape {
        Shape::Array { element, .. } => {
            let (index, rest) = text.strip_prefix('[')?.split_once(']')?;
            Some((element.clone(), index.parse::<i64>().ok()?.checked_mul(element.bytes() as i64)?, rest))
        }
        Shape::Record { fields, .. } => {
            let text = text.strip_prefix('.')?;
            let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
            fields.iter().find(|field| field.name == name).map(|field| (field.shape.clone(), field.offset as i64, rest))
        }
        Shape::Scalar(_) | Shape::Enum { .. } | Shape::Pointer(_) => None,
    }
}
