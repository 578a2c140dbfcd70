//! A thread's own memory: scalars at constant offsets are kept as terms, and the rest as one opaque digest.

use super::Run;
use super::pointer::{ObjectId, Value, bits_type};
use crate::{Interval, Kind, Term, Terms};
use jaminan::{Op, Type};
use num_integer::gcd;
use std::collections::BTreeMap;

/// The most cells that an access at a computed index chooses among.
const MAX_CHOICES: usize = 32;
const UNFOLLOWED: &str = "an element of a local array or struct";

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Local {
    /// By byte offset; they do not overlap.
    pub cells: BTreeMap<i64, Cell>,
    pub rest: Rest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub ty: Type,
    pub value: Value,
}

/// The bytes that no cell covers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Rest {
    #[default]
    Uninitialized,
    Zero,
    /// A `u64` that determines them.
    Digest(Term),
}

impl Local {
    pub fn holding(digest: Term) -> Local {
        Local { cells: BTreeMap::new(), rest: Rest::Digest(digest) }
    }

    /// The caller has cleared the bytes.
    pub fn set(&mut self, offset: i64, ty: Type, value: Value) {
        self.cells.insert(offset, Cell { ty, value });
    }

    fn remove(&mut self, cells: &[(i64, Cell)]) {
        for (at, _) in cells {
            self.cells.remove(at);
        }
    }

    pub fn overlapping(&self, offset: i64, bytes: u64) -> Vec<(i64, Cell)> {
        let near = self.cells.range(offset.saturating_sub(7)..offset.saturating_add_unsigned(bytes));
        near.filter(|&(&at, cell)| at + cell.ty.bytes() as i64 > offset).map(|(&at, &cell)| (at, cell)).collect()
    }

    pub fn map(&self, change: &mut impl FnMut(Term) -> Term) -> Local {
        let cells = self.cells.iter().map(|(&at, cell)| (at, Cell { value: cell.value.map(&mut *change), ..*cell }));
        let cells = cells.collect();
        Local {
            cells,
            rest: if let Rest::Digest(digest) = self.rest { Rest::Digest(change(digest)) } else { self.rest },
        }
    }
}

impl Run<'_> {
    /// An offset that is a constant, and small enough to compute with.
    pub(super) fn fixed_offset(&self, offset: Term) -> Option<i64> {
        self.protocol.terms.number(offset).filter(|number| number.abs() < 1 << 40).map(|number| number as i64)
    }

    pub(super) fn read_local(&mut self, local: &Local, offset: Term, ty: Type) -> Value {
        if let Some(offset) = self.fixed_offset(offset) {
            return self.read_cell(local, offset, ty);
        }
        let reached = self.cells_reached(local, offset, ty);
        let follows = self.chooses_among(&reached, offset, ty);
        let choices: Vec<(i64, Cell)> = if follows { reached.clone() } else { Vec::new() };
        // An access stays inside its object, and a pointer is not read from other bytes than a pointer's.
        let complete =
            follows && (ty == Type::Ptr && local.rest == Rest::Uninitialized || self.covers(&reached, offset));
        let mut result = match choices.last() {
            Some(&(at, _)) if complete => self.read_cell(local, at, ty),
            _ => {
                let hidden = Local { cells: reached.into_iter().filter(|_| !follows).collect(), rest: local.rest };
                self.read_opaque(&hidden, offset, ty)
            }
        };
        for (at, _) in choices {
            let (here, value) = (self.terms().with_number(Op::Eq, offset, at.into()), self.read_cell(local, at, ty));
            result = self.select_value(here, value, result);
        }
        result
    }

    pub(super) fn read_cell(&mut self, local: &Local, offset: i64, ty: Type) -> Value {
        let cells = local.overlapping(offset, ty.bytes());
        match cells[..] {
            [(at, cell)] if at == offset && cell.ty == ty => cell.value,
            [(at, cell)] if at <= offset && offset + ty.bytes() as i64 <= at + cell.ty.bytes() as i64 => {
                let bits = self.lose_sight_of(cell.value);
                let part = slice(self.terms(), bits, (offset - at) as u64, bits_type(ty));
                self.value_of(ty, part)
            }
            _ => {
                let offset = self.int(Type::I64, offset);
                self.read_opaque(&Local { cells: cells.into_iter().collect(), rest: local.rest }, offset, ty)
            }
        }
    }

    fn read_opaque(&mut self, local: &Local, offset: Term, ty: Type) -> Value {
        let bits = match local.rest {
            Rest::Zero if local.cells.is_empty() => self.terms().constant(bits_type(ty), 0),
            Rest::Uninitialized if local.cells.is_empty() => return self.uninitialized(ty),
            _ => {
                let digest = self.digest(local);
                let symbol = self.opaque_symbol(bits_type(ty), UNFOLLOWED);
                let element = *self.elements.entry(ty).or_insert_with(|| self.protocol.terms.declare(symbol));
                self.terms().apply(element, &[digest, offset])
            }
        };
        self.value_of(ty, bits)
    }

    /// Following an uninitialised pointer is undefined, as following a null one is.
    pub(super) fn uninitialized(&mut self, ty: Type) -> Value {
        match ty {
            Type::Ptr => Value::Pointer(self.start_of(ObjectId::NULL)),
            _ => Value::Scalar(self.arbitrary(ty, "an uninitialised variable")),
        }
    }

    /// A `u64` that determines all the bytes.
    pub(super) fn digest(&mut self, local: &Local) -> Term {
        let rest = match local.rest {
            Rest::Uninitialized => self.arbitrary(Type::U64, UNFOLLOWED),
            Rest::Zero => self.computed_from(Type::U64, UNFOLLOWED, &[]),
            Rest::Digest(digest) => digest,
        };
        let mut inputs = vec![rest];
        inputs.extend(local.cells.values().map(|cell| self.lose_sight_of(cell.value)));
        if inputs.len() == 1 { rest } else { self.computed_from(Type::U64, UNFOLLOWED, &inputs) }
    }

    /// Forgets `cells`, after a change that `causes` determine.
    pub(super) fn blur(&mut self, local: &mut Local, cells: Vec<(i64, Cell)>, causes: &[Term]) {
        local.remove(&cells);
        let before = self.digest(&Local { cells: cells.into_iter().collect(), rest: local.rest });
        local.rest = Rest::Digest(self.computed_from(Type::U64, UNFOLLOWED, &[&[before], causes].concat()));
    }

    /// Removes the cells in a range, which the caller is about to cover.
    pub(super) fn clear(&mut self, local: &mut Local, offset: i64, bytes: u64) {
        let end = offset.saturating_add_unsigned(bytes);
        let inside = |&(at, cell): &(i64, Cell)| offset <= at && at + cell.ty.bytes() as i64 <= end;
        let (whole, cut): (Vec<_>, Vec<_>) = local.overlapping(offset, bytes).into_iter().partition(inside);
        local.remove(&whole);
        if !cut.is_empty() {
            self.blur(local, cut, &[]);
        }
    }

    pub(super) fn write_cell(&mut self, local: &mut Local, offset: i64, ty: Type, value: Value) {
        self.clear(local, offset, ty.bytes());
        local.set(offset, ty, value);
    }

    pub(super) fn write_local(&mut self, local: &mut Local, offset: Term, ty: Type, value: Value) {
        if let Some(offset) = self.fixed_offset(offset) {
            return self.write_cell(local, offset, ty, value);
        }
        let reached = self.cells_reached(local, offset, ty);
        let follows = self.chooses_among(&reached, offset, ty);
        if follows {
            for &(at, _) in &reached {
                let (here, old) = (self.terms().with_number(Op::Eq, offset, at.into()), self.read_cell(local, at, ty));
                local.set(at, ty, self.select_value(here, value, old));
            }
        }
        if !follows || !self.covers(&reached, offset) {
            let causes = [offset, self.lose_sight_of(value)];
            self.blur(local, if follows { Vec::new() } else { reached }, &causes);
        }
    }

    /// The cells that an access at a computed offset may overlap.
    fn cells_reached(&mut self, local: &Local, offset: Term, ty: Type) -> Vec<(i64, Cell)> {
        self.loops.indexed_locals += usize::from(!ty.is_float());
        let Interval { low, high } = self.protocol.terms.range(offset);
        let (stride, phase) = congruence(&self.protocol.terms, offset);
        let reaches = |at: i64, cell: Cell| {
            let starts = i128::from(at) - i128::from(ty.bytes()) + 1..i128::from(at) + i128::from(cell.ty.bytes());
            // C's aliasing rules keep a pointer from being accessed as a narrower number, bytes aside.
            let may_alias = cell.ty != Type::Ptr || matches!(ty.bytes(), 1 | 8) && !ty.is_float();
            may_alias && starts.into_iter().any(|start| (low..=high).contains(&start) && (start - phase) % stride == 0)
        };
        local.cells.iter().map(|(&at, &cell)| (at, cell)).filter(|&(at, cell)| reaches(at, cell)).collect()
    }

    /// Whether the access hits each of these cells either exactly or not at all, and they are worth following.
    fn chooses_among(&self, cells: &[(i64, Cell)], offset: Term, ty: Type) -> bool {
        let (stride, phase) = congruence(&self.protocol.terms, offset);
        let aligned =
            |&(at, cell): &(i64, Cell)| cell.ty.bytes() == ty.bytes() && (i128::from(at) - phase) % stride == 0;
        !ty.is_float() && cells.len() <= MAX_CHOICES && stride >= ty.bytes().into() && cells.iter().all(aligned)
    }

    /// Whether every value of the offset is that of one of these cells, which it chooses among.
    fn covers(&self, cells: &[(i64, Cell)], offset: Term) -> bool {
        let Interval { low, high } = self.protocol.terms.range(offset);
        let (stride, _) = congruence(&self.protocol.terms, offset);
        (high - low) / stride < cells.len() as i128
    }

    pub(super) fn join_locals(&mut self, chosen: Term, then: &Local, otherwise: &Local) -> Local {
        let mut joined = Local::default();
        // Pointers first, so that they survive a clash of layouts.
        let mut layout: Vec<(&i64, &Cell)> = then.cells.iter().chain(&otherwise.cells).collect();
        layout.sort_by_key(|(_, cell)| cell.ty != Type::Ptr);
        for (&at, cell) in layout {
            if joined.overlapping(at, cell.ty.bytes()).is_empty() {
                let arms = [then, otherwise].map(|local| self.read_cell(local, at, cell.ty));
                joined.set(at, cell.ty, self.select_value(chosen, arms[0], arms[1]));
            }
        }
        let [then, otherwise] = [then, otherwise].map(|local| local.outside(&joined));
        joined.rest = if then == otherwise && then.cells.is_empty() {
            then.rest
        } else {
            let arms = [then, otherwise].map(|local| self.digest(&local));
            Rest::Digest(self.terms().select(chosen, arms[0], arms[1]))
        };
        joined
    }
}

impl Local {
    /// This object without the cells that lie wholly in one cell of `other`.
    pub fn outside(&self, other: &Local) -> Local {
        let covered = |at: i64, cell: &Cell| match other.overlapping(at, cell.ty.bytes())[..] {
            [(start, wider)] => start <= at && at + cell.ty.bytes() as i64 <= start + wider.ty.bytes() as i64,
            _ => false,
        };
        let cells = self.cells.iter().filter(|&(&at, cell)| !covered(at, cell)).map(|(&at, &cell)| (at, cell));
        Local { cells: cells.collect(), rest: self.rest }
    }
}

/// The value of type `ty` that starts `skip` bytes into `whole`, which is little-endian.
fn slice(terms: &mut Terms, whole: Term, skip: u64, ty: Type) -> Term {
    let unsigned = |ty: Type| Type::integer(ty.bytes(), false).unwrap_or(Type::U64);
    let bits = terms.op(unsigned(terms.ty(whole)), Op::Reinterpret, &[whole]);
    let shifted = terms.with_number(Op::Shr, bits, (skip * 8).into());
    let part = terms.convert(unsigned(ty), shifted);
    terms.op(ty, Op::Reinterpret, &[part])
}

/// A stride and a phase such that the offset is always the phase plus a multiple of the stride.
fn congruence(terms: &Terms, offset: Term) -> (i128, i128) {
    // A stride of 0 stands for a constant.
    fn walk(terms: &Terms, term: Term, depth: u32) -> (i128, i128) {
        match terms.kind(term) {
            Kind::Const(value) => (0, i128::from(*value as i64)),
            Kind::Op(Op::Add, operands) if depth < 8 => {
                let [(s, p), (t, q)] = [0, 1].map(|i| walk(terms, operands[i], depth + 1));
                (gcd(s, t), p + q)
            }
            Kind::Op(Op::Mul, operands) => (terms.number(operands[1]).map_or(1, i128::abs), 0),
            Kind::Op(..) | Kind::Apply(..) => (1, 0),
        }
    }
    let (stride, phase) = walk(terms, offset, 0);
    (stride.max(1), phase)
}
