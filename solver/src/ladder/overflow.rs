//! Arithmetic that breaks the assumption about integers whatever the inputs are.

use super::system::Range;
use jaminan::{Op, Type};
use protocol::{Interval, Kind, Term, Terms};
use rustc_hash::FxHashMap;

/// Whether, by intervals, some 32-bit sum or product that the term always evaluates overflows for every input.
///
/// Unsigned arithmetic counts only beyond 2^32, and not where it is modelled as wrapping: below zero, or with a literal
/// in the upper half of the type.
pub fn always_overflows(terms: &Terms, term: Term) -> bool {
    ideal_range(terms, term, &mut FxHashMap::default()).is_none()
}

/// `None` on a certain overflow.
fn ideal_range(terms: &Terms, term: Term, known: &mut FxHashMap<Term, Range>) -> Option<Range> {
    if let Some(&range) = known.get(&term) {
        return Some(range);
    }
    let (ty, kind) = (terms.ty(term), terms.kind(term));
    let evaluated = match kind {
        Kind::Op(Op::Select | Op::And | Op::Or, operands) if terms.ty(operands[0]) == Type::Bool => &[],
        _ => kind.operands(),
    };
    let operands: Vec<Range> =
        evaluated.iter().map(|&operand| ideal_range(terms, operand, known)).collect::<Option<_>>()?;
    let is_32_bits = matches!(ty, Type::I32 | Type::U32);
    let range = match (kind, &operands[..]) {
        (Kind::Const(_), _) if ty == Type::U32 && terms.range(term).low >= 1 << 31 => Range::ALL,
        (Kind::Op(Op::Add, _), &[a, b]) if is_32_bits => a + b,
        (Kind::Op(Op::Sub, _), &[a, b]) if is_32_bits => a + -b,
        (Kind::Op(Op::Mul, _), &[a, b]) if is_32_bits => a * b,
        _ => terms.range(term).into(),
    };
    let allowed = if ty.is_signed() { Interval::of(ty).into() } else { Range::at_most(Interval::of(ty).high) };
    known.insert(term, range);
    (!range.meet(allowed).is_empty()).then_some(range)
}
