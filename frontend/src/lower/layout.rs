//! Where the fields and bases of a class lie.
//!
//! libclang gives the offset of a field in its own class, but not that of a base. Those are derived by the Itanium
//! ABI's rules in the plain cases, and are unknown in the rest.

use super::builder::{BitField, Builder, Place};
use super::special::written;
use super::{Lowered, Lowerer};
use crate::clang::{Cursor, Ty};
use clang_sys::*;
use jaminan::Type;
use std::rc::Rc;

pub struct Record<'u> {
    pub fields: Vec<Cursor<'u>>,
    /// `None` if one depends on a template's arguments, or is virtual.
    pub bases: Option<Vec<Base<'u>>>,
    pub base_count: usize,
    pub is_union: bool,
    /// The size without tail padding: 0 for an empty class.
    pub data_bytes: u64,
    /// No base reaches beyond this.
    inherited_bytes: u64,
    is_polymorphic: bool,
}

#[derive(Clone, Copy)]
pub struct Base<'u> {
    pub ty: Ty<'u>,
    pub offset: Option<u64>,
}

pub enum Inheritance {
    At(u64),
    /// It is no base, or it is one at offset 0.
    NoDistance,
    Unknown,
}

fn end_bit(field: Cursor) -> u64 {
    field.bit_offset().unwrap_or(0) + field.bit_width().map_or(field.ty().bytes().unwrap_or(0) * 8, u64::from)
}

impl<'u> Lowerer<'u> {
    pub fn record(&mut self, class: Ty<'u>) -> Rc<Record<'u>> {
        if !self.records.contains_key(&class.key()) {
            let record = self.lay_out(class).into();
            self.records.insert(class.key(), record);
        }
        self.records[&class.key()].clone()
    }

    fn lay_out(&mut self, class: Ty<'u>) -> Record<'u> {
        let (fields, bytes) = (class.fields(), class.bytes().unwrap_or(0));
        let members = class.declaration().map(|class| written(class).children()).unwrap_or_default();
        let specifiers: Vec<Cursor> =
            members.iter().copied().filter(|member| member.kind() == CXCursor_CXXBaseSpecifier).collect();
        let is_plain = |base: &Cursor| {
            base.ty().is_record() && base.ty().bytes().is_some() && !base.ty().same(class) && !base.is_virtual_base()
        };
        let base_types: Option<Vec<Ty>> = specifiers.iter().map(|base| is_plain(base).then(|| base.ty())).collect();
        let is_polymorphic = members.iter().any(|member| member.is_virtual_method())
            || base_types.iter().flatten().any(|&base| self.record(base).is_polymorphic);
        let bases = base_types.map(|types| self.place_bases(types, is_polymorphic));
        let first_field = fields.iter().filter_map(|field| field.bit_offset()).min().map(|bits| bits / 8);
        let inherits_data = is_polymorphic
            || match &bases {
                Some(bases) => bases.iter().any(|base| self.record(base.ty).data_bytes > 0),
                // One byte may be data or the size of an empty class: see `has_dependent_data`.
                None => bytes > 1 || class.declaration().is_none_or(|class| has_dependent_data(written(class), 0)),
            };
        let inherited_bytes = first_field.unwrap_or(if inherits_data { bytes } else { 0 });
        Record {
            data_bytes: fields.iter().map(|&field| end_bit(field).div_ceil(8)).max().unwrap_or(inherited_bytes),
            is_union: class.declaration().is_some_and(|class| class.kind() == CXCursor_UnionDecl),
            base_count: specifiers.len(),
            fields,
            bases,
            inherited_bytes,
            is_polymorphic,
        }
    }

    fn place_bases(&mut self, types: Vec<Ty<'u>>, is_polymorphic: bool) -> Vec<Base<'u>> {
        // Where the next base may start, if tail padding is reused and if it is not.
        let mut ends = Some([0u64, 0]);
        let only = types.len() == 1;
        let mut place = |ty: Ty<'u>| {
            let record = self.record(ty);
            if record.data_bytes == 0 {
                return Some(0);
            }
            if is_polymorphic {
                return (only && record.is_polymorphic).then_some(0);
            }
            let (alignment, bytes) = (ty.alignment()?, ty.bytes()?);
            let [early, late] = ends?.map(|end| end.next_multiple_of(alignment));
            ends = Some([early + record.data_bytes, late + bytes]);
            (early == late).then_some(early)
        };
        types.into_iter().map(|ty| Base { ty, offset: place(ty) }).collect()
    }

    /// Where `base` lies inside `derived`. An empty base counts as lying at the start.
    pub fn inheritance(&mut self, derived: Ty<'u>, base: Ty<'u>) -> Inheritance {
        if derived.same(base) {
            return Inheritance::At(0);
        }
        let (outer, inner) = (self.record(derived), self.record(base));
        // A base at any other offset than 0 would end beyond the inherited bytes.
        if inner.data_bytes == 0 || base.alignment().unwrap_or(1) + inner.data_bytes > outer.inherited_bytes {
            return Inheritance::NoDistance;
        }
        let Some(bases) = &outer.bases else { return Inheritance::Unknown };
        let mut answer = Inheritance::NoDistance;
        for direct in bases {
            match (self.inheritance(direct.ty, base), direct.offset) {
                (Inheritance::At(inside), Some(offset)) => return Inheritance::At(offset + inside),
                (Inheritance::NoDistance, Some(0)) => {}
                (Inheritance::NoDistance, offset) => match (self.derives(direct.ty, base), offset) {
                    (Some(true), Some(offset)) => return Inheritance::At(offset),
                    (Some(false), _) => {}
                    _ => answer = Inheritance::Unknown,
                },
                _ => answer = Inheritance::Unknown,
            }
        }
        answer
    }

    fn derives(&mut self, derived: Ty<'u>, base: Ty<'u>) -> Option<bool> {
        let bases = self.record(derived).bases.clone()?;
        bases
            .into_iter()
            .try_fold(false, |found, direct| Some(found || direct.ty.same(base) || self.derives(direct.ty, base)?))
    }
}

/// Whether a template's bases could hold a field. Those of the standard library that are one byte long are traits.
fn has_dependent_data(template: Cursor, depth: u32) -> bool {
    !template.is_in_system_header()
        && template.children_of_kind(CXCursor_CXXBaseSpecifier).into_iter().any(|base| {
            let class = base.ty().declaration().filter(|class| class.is_class() && depth < 8).map(written);
            class.is_none_or(|class| class.has_child(CXCursor_FieldDecl) || has_dependent_data(class, depth + 1))
        })
}

impl<'u> Builder<'_, 'u> {
    /// The direct bases of an object.
    pub fn bases(&mut self, at: Cursor<'u>, object: &Place, class: Ty<'u>) -> Lowered<Vec<(Place, Ty<'u>)>> {
        let bases = self.unit.record(class).bases.clone();
        let placed = bases
            .and_then(|bases| bases.into_iter().map(|base| Some((object.displaced(base.offset?), base.ty))).collect());
        placed.ok_or_else(|| {
            self.unsupported(at, format!("a base class of `{}` that libclang does not show", class.name()))
        })
    }

    /// The storage of a field, which may belong to a base or to an anonymous member of `class`.
    pub fn field(&mut self, at: Cursor<'u>, object: &Place, class: Ty<'u>, field: Cursor<'u>) -> Lowered<Place> {
        let (owner, bit) = field.parent().zip(field.bit_offset()).ok_or_else(|| self.unknown(at))?;
        let inside = if owner.is_anonymous_member() && !owner.ty().same(class) {
            let holder = owner
                .parent()
                .and_then(|outer| outer.ty().fields().into_iter().find(|holder| holder.ty().same(owner.ty())));
            let holder = holder.ok_or_else(|| self.unknown(at))?;
            self.field(at, object, class, holder)?
        } else {
            Place { address: self.related(at, object.address.clone(), class, owner.ty())?, ..object.clone() }
        };
        let Some(width) = field.bit_width() else { return Ok(inside.displaced(bit / 8)) };
        let (start, container) = container(owner.ty(), field, bit, width).ok_or_else(|| self.unknown(at))?;
        Ok(Place {
            bits: Some(BitField { container, shift: (bit - start) as u32, width }),
            ..inside.displaced(start / 8)
        })
    }
}

/// The first bit and the type of the integer through which a bit field is accessed: the widest, up to its declared
/// type, that covers no ordinary field. Neighbouring bit fields are one location, and so they race.
fn container(class: Ty, field: Cursor, bit: u64, width: u32) -> Option<(u64, Type)> {
    let ordinary: Vec<Cursor> = class.fields().into_iter().filter(|other| other.bit_width().is_none()).collect();
    let is_union = class.declaration()?.kind() == CXCursor_UnionDecl;
    [Type::U64, Type::U32, Type::U16, Type::U8].into_iter().find_map(|ty| {
        let start = bit - bit % u64::from(ty.bits());
        let end = start + u64::from(ty.bits());
        let overlaps = |other: &Cursor| other.bit_offset().is_some_and(|first| first < end && start < end_bit(*other));
        let fits = ty.bytes() <= field.ty().bytes()? && bit + u64::from(width) <= end && end <= class.bytes()? * 8;
        (fits && (is_union || !ordinary.iter().any(overlaps))).then_some((start, ty))
    })
}
