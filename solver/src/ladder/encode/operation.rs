//! The operations whose result is a number.

use super::Encoder;
use super::wrap::{Reach, Value};
use crate::ladder::system::{Formula, Function, Poly, Range, System};
use jaminan::{Op, Type};
use protocol::{Term, Terms};

/// Operands with more bits than this are not taken apart to count or reverse them.
const MAX_COUNTED_BITS: u32 = 12;
/// A result below this is an ordinary number, whatever it was computed from.
const ORDINARY: i128 = 1 << 24;

impl Encoder {
    pub(super) fn operation(&mut self, terms: &Terms, term: Term, op: Op, operands: &[Term]) -> Value {
        let (ty, from) = (terms.ty(term), terms.ty(operands[0]));
        let mut value = match (op, operands) {
            (Op::Select, &[condition, then, otherwise]) => self.select(terms, condition, then, otherwise),
            (Op::Reinterpret, &[operand]) => {
                let bits = self.observed(terms, operand);
                Value::data(ty, self.wrap(ty, &bits), terms.range(term).into())
            }
            _ if ty.is_float() || from.is_float() => return self.uninterpreted(terms, term, op, operands),
            (Op::Convert, &[operand]) => self.convert(terms, ty, operand),
            (Op::Neg | Op::Not, &[operand]) => {
                let a =
                    if op == Op::Not { self.as_bits(terms, operand) } else { (*self.value(terms, operand)).clone() };
                let offset = -i128::from(op == Op::Not);
                Value { ideal: &-&a.ideal + offset, own: -a.own + Range::point(offset), ..a }
            }
            (Op::Add | Op::Sub, &[a, b]) => self.sum(terms, op, a, b),
            (Op::Mul, &[a, b]) => self.multiply(terms, a, b),
            (Op::Shl, &[a, b]) => self.shift_left(terms, a, b),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.bitwise(terms, term, op, a, b),
            (Op::Div | Op::Rem | Op::Shr | Op::Min | Op::Max | Op::MulHigh, &[a, b]) => {
                self.observing(terms, term, op, a, b)
            }
            _ => self
                .count_bits(terms, term, op, operands[0])
                .unwrap_or_else(|| self.uninterpreted(terms, term, op, operands)),
        };
        if self.is_by_thread_alone(terms, term) {
            value.own = self.system.range(&value.ideal);
        }
        if ty.is_float() { value } else { value.checked(ty) }
    }

    pub(super) fn uninterpreted(&mut self, terms: &Terms, term: Term, op: Op, operands: &[Term]) -> Value {
        let ty = terms.ty(term);
        let ideal = self.unknown(terms, term, Function::Op(op, ty, terms.ty(operands[0])), operands);
        Value::data(ty, ideal, terms.range(term).into()).never_an_index()
    }

    fn select(&mut self, terms: &Terms, condition: Term, then: Term, otherwise: Term) -> Value {
        let condition = self.condition(terms, condition);
        let (a, b) = (self.value(terms, then), self.value(terms, otherwise));
        let ideal = self.system.choice(condition, &a.ideal, &b.ideal);
        Value { ideal, reach: a.reach.max(b.reach), own: a.own.hull(b.own), packed: a.packed || b.packed }
    }

    fn convert(&mut self, terms: &Terms, ty: Type, operand: Term) -> Value {
        let (from, a) = (terms.ty(operand), self.value(terms, operand));
        if from == Type::Bool || ty.bits() > from.bits() {
            let ideal = self.observe(from, &a);
            let own = if from.bits() < 32 || a.reach == Reach::Wild { terms.range(operand).into() } else { a.own };
            return Value { packed: a.packed || self.may_be_huge(from, &a), ..Value::tame(ideal, own) };
        }
        match a.reach {
            _ if ty.bits() < from.bits() && (a.packed || ty.bits() < 32) => {
                let ideal = self.wrap(ty, &a.ideal);
                Value::data(ty, ideal.clone(), self.system.range(&ideal)).never_an_index()
            }
            Reach::Large if ty.is_signed() && ty.bits() == from.bits() => {
                Value { packed: true, ..Value::tame(self.wrap(ty, &a.ideal), a.own) }
            }
            _ => (*a).clone(),
        }
    }

    fn sum(&mut self, terms: &Terms, op: Op, x: Term, y: Term) -> Value {
        let (a, b) = (self.value(terms, x), self.value(terms, y));
        let is_index = |term: Term, value: &Value| value.reach == Reach::Tame && terms.number(term).is_none();
        let reach = match a.reach.max(b.reach) {
            Reach::Large if is_index(x, &a) || is_index(y, &b) => Reach::Tame,
            reach => reach,
        };
        let (ideal, own) =
            if op == Op::Add { (&a.ideal + &b.ideal, a.own + b.own) } else { (&a.ideal - &b.ideal, a.own + -b.own) };
        Value { ideal, reach, own, packed: a.packed || b.packed }
    }

    fn multiply(&mut self, terms: &Terms, x: Term, y: Term) -> Value {
        let (a, b) = (self.value(terms, x), self.value(terms, y));
        let ty = terms.ty(x);
        let factor = terms.number(y).and(b.ideal.as_constant()).unwrap_or(0).abs();
        let hashes = !ty.is_signed() && factor >= 1 << (ty.bits() / 2) && (factor % 2 == 1 || a.packed);
        let reach = if hashes || a.reach.max(b.reach) == Reach::Wild { Reach::Wild } else { Reach::Tame };
        Value {
            ideal: self.system.product(&a.ideal, &b.ideal),
            reach,
            own: a.own * b.own,
            packed: a.packed || b.packed,
        }
    }

    fn shift_left(&mut self, terms: &Terms, x: Term, y: Term) -> Value {
        let (a, b, amount) = (self.value(terms, x), self.value(terms, y), self.bits(terms, y));
        let power = self.system.power(&amount);
        let (places, bits) = (terms.number(y).unwrap_or(0), i128::from(terms.ty(x).bits()));
        // Data is shifted far to pack it or to drop its high bits, and by data to make a mask.
        let drops_bits = (a.packed && places >= bits / 4) || (b.packed && bits == 32) || places >= bits;
        let reach = if drops_bits || a.reach == Reach::Wild { Reach::Wild } else { Reach::Tame };
        let own = a.own * Range::new(1 << b.own.low.clamp(0, 64), 1 << b.own.high.clamp(0, 64));
        let packed = a.packed || b.packed || places.max(b.own.high) >= 32;
        Value { ideal: self.system.product(&a.ideal, &power), reach, own, packed }
    }

    fn bitwise(&mut self, terms: &Terms, term: Term, op: Op, x: Term, y: Term) -> Value {
        let (a, b) = (self.as_bits(terms, x), self.as_bits(terms, y));
        let ideal = match self.tested_bit(terms, op, x, y) {
            Some(set) => self.system.indicator(set),
            None if terms.number(y).is_some() => self.system.bitwise(op, &a.ideal, &b.ideal),
            None => {
                let (a, b) = (self.bits(terms, x), self.bits(terms, y));
                self.system.bitwise(op, &a, &b)
            }
        };
        let is_mask = |value: &Value| value.reach == Reach::Tame && self.system.range(&value.ideal).low >= 0;
        let reach = if op == Op::And && (is_mask(&a) || is_mask(&b)) { Reach::Tame } else { a.reach.max(b.reach) };
        let own = if op == Op::And { a.own } else { a.own.hull(b.own) };
        self.result(terms, term, Value { ideal, reach, own, packed: a.packed || b.packed })
    }

    /// `(mask >> place) & 1`, where the mask is one of a few constants.
    fn tested_bit(&mut self, terms: &Terms, op: Op, shifted: Term, one: Term) -> Option<Formula> {
        let [mask, place] = terms.as_op(shifted, Op::Shr).filter(|_| op == Op::And && terms.number(one) == Some(1))?;
        let place = self.observed(terms, place);
        self.bit_of_constants(terms, mask, &place, 6)
    }

    fn bit_of_constants(&mut self, terms: &Terms, mask: Term, place: &Poly, depth: u32) -> Option<Formula> {
        if let Some(bits) = terms.number(mask) {
            return Some(self.system.has_bit(bits, place));
        }
        let [condition, then, otherwise] = terms.as_op(mask, Op::Select).filter(|_| depth > 0)?;
        let then = self.bit_of_constants(terms, then, place, depth - 1)?;
        let otherwise = self.bit_of_constants(terms, otherwise, place, depth - 1)?;
        let condition = self.condition(terms, condition);
        Some(self.system.either(condition, then, otherwise))
    }

    /// The operations that look at the whole value of their operands.
    fn observing(&mut self, terms: &Terms, term: Term, op: Op, x: Term, y: Term) -> Value {
        let (ty, a, b) = (terms.ty(term), self.value(terms, x), self.value(terms, y));
        let extends =
            op == Op::Shr && terms.as_op(x, Op::Shl).is_some_and(|[_, by]| by == y || terms.number(by).is_some());
        let left = if extends { self.wrap(ty, &a.ideal) } else { self.observe(ty, &a) };
        let right = if op == Op::Shr { self.bits(terms, y) } else { self.observe(ty, &b) };
        let (huge_a, huge_b) = (self.may_be_huge(ty, &a), op != Op::Shr && self.may_be_huge(ty, &b));
        let system = &mut self.system;
        let divide = if ty.is_signed() { System::divide } else { System::divide_down };
        let (ideal, own, huge) = match op {
            Op::Div => (divide(system, &left, &right).0, a.own.floor_div(b.own.low.max(1)), huge_a),
            Op::Rem => (divide(system, &left, &right).1, a.own, huge_a && huge_b),
            Op::Shr => (system.shift_right(&left, &right), a.own.floor_div(1 << b.own.low.clamp(0, 64)), huge_a),
            Op::Min => (system.minimum(&left, &right), Range::point(0), huge_a && huge_b),
            Op::Max => (system.maximum(&left, &right), a.own.hull(b.own), huge_a || huge_b),
            _ => {
                let product = system.product(&left, &right);
                (system.divide_by(&product, 1 << ty.bits()).0, Range::point(0), true)
            }
        };
        let least = if op == Op::MulHigh { Reach::Wild } else { Reach::Large };
        let reach = if huge { a.reach.max(b.reach).max(least) } else { Reach::Tame };
        let packed = a.packed || b.packed || (op == Op::Shr && b.own.high >= 32);
        self.result(terms, term, Value { ideal, reach, own, packed })
    }

    /// A small result forgets where it came from.
    fn result(&self, terms: &Terms, term: Term, mut value: Value) -> Value {
        let (range, whole) = (self.system.range(&value.ideal), Range::from(terms.range(term)));
        if range.magnitude() < ORDINARY {
            value.reach = Reach::Tame;
        }
        if whole.magnitude() <= 1 << 16 {
            value.own = whole;
        } else if value.own.magnitude() > whole.magnitude() {
            value.own = Range::point(whole.nearest_zero());
        }
        value
    }

    fn count_bits(&mut self, terms: &Terms, term: Term, op: Op, operand: Term) -> Option<Value> {
        let (ty, value) = (terms.ty(term), self.value(terms, operand));
        let total = ty.bits();
        let unsigned = self.observe(Type::integer(ty.bytes(), false)?, &value);
        let width = self.system.width(&unsigned).unwrap_or(total).min(total);
        let system = &mut self.system;
        let mut ideal = Poly::default();
        if op == Op::LeadingZeros {
            ideal = i128::from(total - width).into();
            for place in 0..width {
                let below = system.less(&unsigned, &(1 << place).into());
                ideal = &ideal + &system.indicator(below);
            }
            return Some(Value::tame(ideal, terms.range(term).into()));
        }
        if width > MAX_COUNTED_BITS && unsigned.as_constant().is_none() {
            return None;
        }
        let bits = system.low_bits(&unsigned, width).0;
        if op == Op::TrailingZeros {
            ideal = i128::from(total).into();
        }
        for (place, bit) in bits.iter().enumerate().rev() {
            ideal = match op {
                Op::Popcount => &ideal + bit,
                Op::ReverseBits => &ideal + &system.scale(bit, 1 << (total as usize - 1 - place)),
                _ => {
                    let set = system.positive(bit);
                    system.choice(set, &(place as i128).into(), &ideal)
                }
            };
        }
        let reach = if op == Op::ReverseBits { Reach::Wild } else { Reach::Tame };
        Some(self.result(terms, term, Value { reach, ..Value::tame(ideal, Range::point(0)) }))
    }
}
