//! What a page holds when it is first touched.

use super::{FRESH_INPUT, PAGE_BYTES, Page, UNTOUCHED};
use crate::Fill;
use crate::value::{OPAQUE, UNINITIALIZED, scramble};
use jaminan::{Shape, Type};
use std::ops::Range;

/// The state of a pointer that the host would have set, until it is read and given an array.
pub(super) const UNLINKED: u8 = 0x20;

pub(super) enum Contents {
    Uninitialized,
    /// A constant whose initialiser is not known.
    Unknown,
    Zeros,
    /// `chosen` is false for a variable of which the host sets only the pointers.
    Filled {
        fill: Fill,
        salt: u64,
        chosen: bool,
    },
}

impl Contents {
    pub fn input(name: &str, fill: Fill) -> Contents {
        let salt = name.bytes().fold(0, |salt, byte| scramble(salt ^ u64::from(byte)));
        Contents::Filled { fill, salt, chosen: true }
    }

    pub fn zeros(host_sets_pointers: bool) -> Contents {
        match host_sets_pointers {
            true => Contents::Filled { fill: Fill::Zeros, salt: 0, chosen: false },
            false => Contents::Zeros,
        }
    }

    pub fn fill(&self, shape: &Shape, start: i64, page: &mut Page) {
        match self {
            Contents::Uninitialized => page.state.fill(UNTOUCHED | UNINITIALIZED),
            Contents::Unknown => page.state.fill(UNTOUCHED | OPAQUE),
            Contents::Zeros => {}
            Contents::Filled { fill, salt, chosen } => {
                page.state.fill(if *chosen { UNTOUCHED | FRESH_INPUT } else { UNTOUCHED });
                each_scalar(shape, start..start + PAGE_BYTES as i64, &mut |offset, scalar| {
                    let Some(ty) = scalar.scalar() else { return };
                    let value = fill.value(*salt, offset, scalar, ty).to_le_bytes();
                    for (at, byte) in (offset - start..).zip(&value[..ty.bytes() as usize]) {
                        if let Some(cell) = page.data.get_mut(at as usize) {
                            *cell = *byte;
                            if ty == Type::Ptr {
                                page.state[at as usize] = UNTOUCHED | UNLINKED;
                            }
                        }
                    }
                });
            }
        }
    }
}

impl Fill {
    fn value(self, salt: u64, offset: i64, shape: &Shape, ty: Type) -> u64 {
        let noise = |seed: u64| scramble(scramble(seed ^ salt) ^ offset as u64);
        let number = match self {
            _ if ty == Type::Ptr => return 0,
            Fill::Zeros => 0,
            Fill::Constant(number) => number,
            Fill::Iota => offset.div_euclid(ty.bytes() as i64),
            Fill::Real { seed, low, high } if ty.is_float() => {
                let fraction = (noise(seed) >> 54) as f64 / 1024.0;
                return ty.of_real(low as f64 + fraction * (high as f64 - low as f64));
            }
            Fill::Random { seed, low, high } | Fill::Real { seed, low, high } => {
                let low = if ty.is_signed() || ty.is_float() { low } else { low.max(0) };
                low.wrapping_add((noise(seed) % high.max(low).abs_diff(low).saturating_add(1)) as i64)
            }
        };
        match shape {
            Shape::Enum { low, high, .. } => ty.wrap(number.clamp(*low, *high) as u64),
            _ if ty.is_float() => ty.of_real(number as f64),
            _ if ty == Type::Bool => number as u64 & 1,
            _ => ty.wrap(number as u64),
        }
    }
}

/// Visits the scalars that overlap a range of bytes. The outermost array has no ends. Of a union's members, the first wins.
pub(crate) fn each_scalar(shape: &Shape, range: Range<i64>, visit: &mut impl FnMut(i64, &Shape)) {
    match shape {
        Shape::Array { element, .. } => each_element(element, 0, range, visit),
        _ => each_inside(shape, 0, range, visit),
    }
}

fn each_element(element: &Shape, base: i64, range: Range<i64>, visit: &mut impl FnMut(i64, &Shape)) {
    let stride = element.bytes().min(i64::MAX as u64 / 4) as i64;
    if stride > 0 {
        let first = base + (range.start - base).div_euclid(stride) * stride;
        for at in (first..range.end).step_by(stride as usize) {
            each_inside(element, at, range.clone(), visit);
        }
    }
}

fn each_inside(shape: &Shape, base: i64, range: Range<i64>, visit: &mut impl FnMut(i64, &Shape)) {
    let range = range.start.max(base)..range.end.min(base.saturating_add_unsigned(shape.bytes()));
    match shape {
        _ if range.is_empty() => {}
        Shape::Array { element, .. } => each_element(element, base, range, visit),
        Shape::Record { fields, .. } => {
            let mut free = 0;
            for field in fields {
                if field.offset >= free {
                    each_inside(&field.shape, base + field.offset as i64, range.clone(), visit);
                    free = field.offset + field.shape.bytes();
                }
            }
        }
        Shape::Scalar(_) | Shape::Enum { .. } | Shape::Pointer(_) => visit(base, shape),
    }
}

pub(super) fn has_pointer(shape: &Shape) -> bool {
    match shape {
        Shape::Pointer(_) => true,
        Shape::Array { element, .. } => has_pointer(element),
        Shape::Record { fields, .. } => fields.iter().any(|field| has_pointer(&field.shape)),
        Shape::Scalar(_) | Shape::Enum { .. } => false,
    }
}
