//! Which values wrap around, and which are assumed to fit their type.

use super::Encoder;
use crate::ladder::system::{Poly, Range};
use jaminan::Type;
use protocol::{Interval, Term, Terms};

/// An unsigned literal this close to the top of its type is a negative number, as in `x - 1u`.
const SMALL_NEGATIVE: i128 = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Assumed to fit the signed type of its width. As an unsigned value it may have wrapped below zero.
    Tame,
    /// May be anywhere in its unsigned type, as loaded data is. An index that is computed from it is tame again.
    Large,
    /// Wraps around, and so does all that is computed from it.
    Wild,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub ideal: Poly,
    pub reach: Reach,
    /// Roughly the ideal values that `threadIdx` and constants alone give it, with other inputs near zero.
    pub own: Range,
    /// Whether it comes from data, a huge constant or a long shift, so that narrowing it really drops bits.
    pub packed: bool,
}

impl Value {
    pub fn tame(ideal: Poly, own: Range) -> Value {
        Value { ideal, reach: Reach::Tame, own, packed: false }
    }

    pub fn data(ty: Type, ideal: Poly, range: Range) -> Value {
        let reach = if range.is_within(signed_range(ty)) { Reach::Tame } else { Reach::Large };
        let own = if range.magnitude() <= 1 << 16 { range } else { Range::point(range.nearest_zero()) };
        Value { ideal, reach, own, packed: true }
    }

    pub fn literal(ty: Type, number: i128) -> Value {
        let below_zero = number - (1 << ty.bits());
        let is_negative = ty.is_integer() && ty.bits() >= 32 && below_zero >= -SMALL_NEGATIVE;
        let number = if is_negative { below_zero } else { number };
        let reach = if ty == Type::Bool || signed_range(ty).contains(number) { Reach::Tame } else { Reach::Wild };
        Value { ideal: number.into(), reach, own: Range::point(number), packed: number.abs() >= 1 << 31 }
    }

    /// Keeps a large value from being assumed small again when something is added to it.
    pub fn never_an_index(self) -> Value {
        Value { reach: if self.reach == Reach::Large { Reach::Wild } else { self.reach }, ..self }
    }

    /// Takes account of what `threadIdx` and constants alone can overflow.
    pub fn checked(mut self, ty: Type) -> Value {
        let signed = signed_range(ty);
        if ty.bits() < 32 || !self.own.is_within(signed.hull(Interval::of(ty).into())) {
            self.reach = Reach::Wild;
        } else if !self.own.is_within(signed) {
            self.reach = self.reach.max(Reach::Large);
        }
        self
    }
}

fn signed_range(ty: Type) -> Range {
    Range::new(-(1 << (ty.bits() - 1)), (1 << (ty.bits() - 1)) - 1)
}

/// Whether it is an unknown that may fill its unsigned type, as a mask does.
pub(super) fn is_whole_word(terms: &Terms, term: Term) -> bool {
    terms.head(term).is_some() && !Range::from(terms.range(term)).is_within(signed_range(terms.ty(term)))
}

impl Encoder {
    /// The value as an operand of a bit operation, for which no parameter is assumed small.
    pub(super) fn as_bits(&mut self, terms: &Terms, term: Term) -> Value {
        let value = (*self.value(terms, term)).clone();
        Value { reach: if is_whole_word(terms, term) { value.reach.max(Reach::Large) } else { value.reach }, ..value }
    }

    /// The number that the machine has for a value of this type.
    pub(super) fn observe(&mut self, ty: Type, value: &Value) -> Poly {
        match value.reach {
            _ if !ty.is_integer() => value.ideal.clone(),
            Reach::Tame if ty.is_signed() => value.ideal.clone(),
            Reach::Tame => self.system.borrow(&value.ideal, ty.bits()),
            Reach::Large | Reach::Wild => self.wrap(ty, &value.ideal),
        }
    }

    /// The number of the type that is congruent to `ideal`.
    pub(super) fn wrap(&mut self, ty: Type, ideal: &Poly) -> Poly {
        let (whole, modulus) = (Range::from(Interval::of(ty)), 1 << ty.bits());
        if self.system.range(ideal).is_within(whole) {
            return ideal.clone();
        }
        let reduced = ideal.map(|c| (c + modulus / 2).rem_euclid(modulus) - modulus / 2);
        &self.system.divide_by(&(&reduced + -whole.low), modulus).1 + whole.low
    }

    /// Whether observing the value may give a number in the upper half of an unsigned type, or wrap it.
    pub(super) fn may_be_huge(&self, ty: Type, value: &Value) -> bool {
        value.reach != Reach::Tame || (!ty.is_signed() && self.system.range(&value.ideal).low < 0)
    }
}
