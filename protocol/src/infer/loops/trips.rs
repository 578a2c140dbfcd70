//! Which iterations of a loop happen.
//!
//! Iteration `k` starts if the condition to go on held in every earlier one. Where a part of that condition changes
//! its truth at most once, the first and the latest iteration speak for all. Any other part hangs on an unknown count.

use super::super::Run;
use super::carried::Recurrence;
use super::closed_form::Occurrence;
use super::inputs::Inputs;
use crate::{Kind, Substitution, Symbol, Term, Terms};
use jaminan::{Op, Type};

/// Stands for the last iteration of a loop that never ends.
const NEVER: i128 = i32::MAX as i128;

pub(super) struct Trips {
    pub reached: Term,
    pub last: Term,
    pub ends: Term,
    /// What is known of an unknown `last`.
    pub definition: Term,
    /// It ends, but only after more iterations than the counter can number.
    pub is_too_long: bool,
}

/// One part of the condition to go on.
struct Test {
    /// Whether it held in all the iterations before `k`; if it is not `exact`, this follows from that.
    held: Term,
    exact: bool,
    /// The first iteration in which it fails, an `i64`, if it does.
    fails_at: Option<Term>,
    /// Whether it ever fails.
    fails: Option<Term>,
}

impl Run<'_> {
    pub(super) fn trips(&mut self, counter: Term, again: Term) -> Trips {
        let unknown = self.opaque_symbol(Type::I32, "the number of iterations of a loop").within(0, NEVER - 1);
        let terms = self.terms();
        let mut analysis = Analysis { counter, changing: Occurrence::of([counter]), terms };
        let tests: Vec<Test> = analysis.terms.conjuncts(again).into_iter().map(|test| analysis.test(test)).collect();
        let held = terms.all(tests.iter().map(|test| test.held));
        let surely_ends = terms.any(tests.iter().filter_map(|test| test.fails));

        if let Some(counts) = tests.iter().map(|test| test.fails_at.zip(test.fails)).collect::<Option<Vec<_>>>() {
            let never = terms.int(Type::I64, NEVER);
            // The count of a loop that never ends matters to nobody.
            let alone = counts.len() == 1;
            let counts: Vec<Term> = counts
                .into_iter()
                .map(|(count, fails)| if alone { count } else { terms.select(fails, count, never) })
                .collect();
            let last = counts.into_iter().reduce(|a, b| terms.binary(Op::Min, a, b)).unwrap_or(never);
            return Trips {
                reached: held,
                last: terms.convert(Type::I32, last),
                ends: surely_ends,
                definition: Term::TRUE,
                is_too_long: surely_ends != Term::FALSE && terms.range(last).low >= NEVER,
            };
        }
        let (args, uses) = Inputs::new(terms, counter, &[]).of(terms, again);
        let symbol = terms.declare(Symbol { name: "last".to_owned(), uses, ..unknown });
        let last = terms.apply(symbol, &args);
        let (goes_on, got_there) = (terms.replace(again, counter, last), terms.replace(held, counter, last));
        let stops = terms.not(goes_on);
        let exact = tests.iter().all(|test| test.exact);
        let in_time = if exact { Term::TRUE } else { terms.compare(Op::Le, counter, last) };
        let ends = match exact && tests.iter().all(|test| test.fails.is_some()) || surely_ends == Term::TRUE {
            true => surely_ends,
            false => stops,
        };
        Trips {
            reached: terms.and(held, in_time),
            last,
            ends,
            definition: terms.and(got_there, stops),
            is_too_long: false,
        }
    }
}

struct Analysis<'a> {
    terms: &'a mut Terms,
    counter: Term,
    changing: Occurrence,
}

impl Analysis<'_> {
    fn changes(&mut self, term: Term) -> bool {
        self.changing.is_in(self.terms, term)
    }

    fn at_first(&mut self, term: Term) -> Term {
        let zero = self.terms.int(Type::I32, 0);
        self.terms.replace(term, self.counter, zero)
    }

    /// `k == 0`, or the condition holds in the iteration `k - 1` and, if asked, in the first.
    fn held_at_both_ends(&mut self, condition: Term, first_too: bool) -> Term {
        let first = if first_too { self.at_first(condition) } else { Term::TRUE };
        let terms = &mut *self.terms;
        let previous = terms.with_number(Op::Add, self.counter, -1);
        let latest = terms.replace(condition, self.counter, previous);
        let (is_first, both) = (terms.with_number(Op::Eq, self.counter, 0), terms.and(first, latest));
        terms.or(is_first, both)
    }

    fn test(&mut self, condition: Term) -> Test {
        if !self.changes(condition) {
            let (held, fails) = (self.held_at_both_ends(condition, false), self.terms.not(condition));
            return Test { held, exact: true, fails_at: Some(self.terms.int(Type::I64, 0)), fails: Some(fails) };
        }
        let known = match self.terms.kind(condition).clone() {
            Kind::Op(op @ (Op::Lt | Op::Le | Op::Ne), sides) if self.terms.ty(sides[0]).is_integer() => match op {
                Op::Ne => self.until_equal(sides[0], sides[1]),
                _ => self.until_passed(condition, op == Op::Lt, sides[0], sides[1]),
            }
            .or_else(|| self.until_scaled(condition, op, sides[0], sides[1])),
            _ => None,
        };
        known.unwrap_or_else(|| Test {
            held: self.held_at_both_ends(condition, true),
            exact: false,
            fails_at: None,
            fails: None,
        })
    }

    /// How much a term grows in each iteration, as an `i64`, if that is constant.
    fn slope(&mut self, term: Term) -> Option<Term> {
        if term == self.counter || !self.changes(term) {
            return Some(self.terms.int(Type::I64, (term == self.counter).into()));
        }
        let (ty, Kind::Op(op, operands)) = (self.terms.ty(term), self.terms.kind(term).clone()) else { return None };
        if !ty.is_integer() || ty.bits() < 32 {
            return None;
        }
        match (op, &operands[..]) {
            (Op::Add | Op::Sub, &[a, b]) => {
                let (a, b) = (self.slope(a)?, self.slope(b)?);
                Some(self.terms.binary(op, a, b))
            }
            (Op::Mul, &[a, b]) => {
                let (varying, factor) = if self.changes(a) { (a, b) } else { (b, a) };
                let slope = self.slope(varying).filter(|_| !self.changes(factor))?;
                let factor = self.as_signed(factor);
                Some(self.terms.mul(slope, factor))
            }
            (Op::Shl, &[a, amount]) => {
                let (slope, amount) = (self.slope(a)?, self.terms.number(amount).filter(|&amount| amount < 24)?);
                Some(self.terms.with_number(Op::Mul, slope, 1 << amount))
            }
            (Op::Neg, &[a]) => self.slope(a).map(|slope| self.terms.op(Type::I64, Op::Neg, &[slope])),
            (Op::Convert, &[a]) => {
                let from = self.terms.ty(a);
                let widens_unsigned = !from.is_signed() && from.bits() < ty.bits();
                self.slope(a).filter(|&slope| !widens_unsigned || self.is_positive(slope))
            }
            _ => None,
        }
    }

    /// An `i64` in which an unsigned `-1` is negative.
    fn as_signed(&mut self, term: Term) -> Term {
        let signed = Type::integer(self.terms.ty(term).bytes(), true).unwrap_or(Type::I64);
        let term = self.terms.convert(signed, term);
        self.terms.convert(Type::I64, term)
    }

    /// Products and sums of sizes count, since they are assumed not to overflow.
    fn is_positive(&self, term: Term) -> bool {
        let terms = &*self.terms;
        let range = terms.range(term);
        let is_wrapped_literal = terms.number(term).is_some_and(|number| number > i32::MAX.into());
        match terms.kind(term) {
            Kind::Op(Op::Add | Op::Mul | Op::Convert, operands) if terms.ty(term).bits() >= 32 => {
                range.low > 0 && range.high <= i32::MAX.into() || operands.iter().all(|&part| self.is_positive(part))
            }
            _ => range.low > 0 && !is_wrapped_literal && terms.ty(term).is_integer(),
        }
    }

    /// `low < high` or `low <= high`, both linear.
    fn until_passed(&mut self, condition: Term, strict: bool, low: Term, high: Term) -> Option<Test> {
        let (rise, fall) = (self.slope(low)?, self.slope(high)?);
        let closing = self.terms.sub(rise, fall);
        let surely_closes = self.is_positive(closing);
        let is_unsigned = !self.terms.ty(low).is_signed();
        // A step may wrap past a bound in the upper half of the type.
        if is_unsigned && self.terms.range(high).low >> (self.terms.ty(high).bits() - 1) > 0 {
            return None;
        }
        let falls_unsigned = is_unsigned && self.changes(high);
        if falls_unsigned {
            // It must not be able to jump over the bound and zero.
            let room = self.terms.range(low).low + i128::from(strict);
            self.terms.number(closing).filter(|&step| !self.changes(low) && (1..=room).contains(&step))?;
        }
        let may_wrap = is_unsigned && !surely_closes;
        // In `for (i = n; i < ~0u; --i)` the test fails once, and would hold again afterwards.
        let is_huge = self.terms.range(high).high >> (self.terms.ty(high).bits() - 1) > 0;
        let is_plain = self.terms.number(high).is_some() || self.terms.range(closing).high < 0;
        let exact = !(may_wrap && is_huge && is_plain);
        let at_start = self.at_first(condition);
        let room = self.room_at_first(low, high);
        let terms = &mut *self.terms;
        let slack = terms.with_number(Op::Add, room, -i128::from(strict));
        let passes = terms.binary(Op::Div, slack, closing);
        let (count, zero) = (terms.with_number(Op::Add, passes, 1), terms.int(Type::I64, 0));
        let closes = if surely_closes { Term::TRUE } else { terms.compare(Op::Lt, zero, closing) };
        let (fails_at, fails) = (terms.select(at_start, count, zero), terms.implies(at_start, closes));
        let held = match self.terms.number(fails_at).filter(|_| fails == Term::TRUE) {
            Some(count) => self.terms.with_number(Op::Le, self.counter, count.min(NEVER)),
            None if falls_unsigned => self.held_in_wide(at_start, slack, closing),
            None => self.held_at_both_ends(condition, true),
        };
        // An unsigned value that falls away from its bound meets it again when it wraps.
        Some(Test {
            held,
            exact,
            fails_at: Some(fails_at).filter(|_| !may_wrap),
            fails: Some(fails).filter(|_| !may_wrap),
        })
    }

    /// `high - low` in the first iteration, as an `i64`, if it is not negative.
    fn room_at_first(&mut self, low: Term, high: Term) -> Term {
        let [low, high] = [low, high].map(|side| self.at_first(side));
        let terms = &mut *self.terms;
        let is_too_wide = terms.range(high).high > i64::MAX.into();
        let [low, high] = [low, high].map(|side| terms.convert(Type::I64, side));
        let room = terms.sub(high, low);
        if !is_too_wide {
            return room;
        }
        // A `size_t` that went below zero is far away, not behind.
        let (wrapped, far) = (terms.with_number(Op::Lt, room, 0), terms.int(Type::I64, 1 << 62));
        terms.select(wrapped, far, room)
    }

    /// `k == 0`, or the gap was open at the start and has not been closed `k - 1` steps later.
    fn held_in_wide(&mut self, at_start: Term, slack: Term, closing: Term) -> Term {
        let terms = &mut *self.terms;
        let count = terms.convert(Type::I64, self.counter);
        let earlier = terms.with_number(Op::Add, count, -1);
        let closed = terms.mul(earlier, closing);
        let open = terms.compare(Op::Le, closed, slack);
        let (is_first, both) = (terms.with_number(Op::Eq, self.counter, 0), terms.and(at_start, open));
        terms.or(is_first, both)
    }

    /// `a != b`, both linear with constant steps.
    fn until_equal(&mut self, a: Term, b: Term) -> Option<Test> {
        let (rise, fall) = (self.slope(a)?, self.slope(b)?);
        let closing = self.terms.sub(rise, fall);
        let step = self.terms.number(closing).filter(|&step| step != 0)?;
        let [a, b] = [a, b].map(|side| self.at_first(side));
        let room = if step > 0 { self.terms.sub(b, a) } else { self.terms.sub(a, b) };
        let room = self.as_signed(room);
        let terms = &mut *self.terms;
        let (count, rest) =
            (terms.with_number(Op::Div, room, step.abs()), terms.with_number(Op::Rem, room, step.abs()));
        let (behind, misses) = (terms.with_number(Op::Lt, room, 0), terms.with_number(Op::Ne, rest, 0));
        let (endless, counter) = (terms.or(behind, misses), terms.convert(Type::I64, self.counter));
        let in_time = terms.compare(Op::Le, counter, count);
        Some(Test {
            held: terms.or(endless, in_time),
            exact: true,
            fails_at: Some(count),
            fails: Some(terms.not(endless)),
        })
    }

    /// A bound against a value that is doubled or halved.
    fn until_scaled(&mut self, condition: Term, op: Op, a: Term, b: Term) -> Option<Test> {
        let (varying, bound) = if self.changes(a) { (a, b) } else { (b, a) };
        let (direction, first, amount) = self.scaling(varying).filter(|_| !self.changes(bound))?;
        // A negative value is never shifted down to 0, and is huge if it is compared as unsigned.
        if direction == Op::Shr && !self.terms.ty(varying).is_signed() && self.terms.range(first).low < 0 {
            return None;
        }
        let least = self.terms.range(bound).low;
        let fails = match (direction, op, varying == a) {
            (Op::Shl, Op::Lt | Op::Le, true) => {
                let zero = self.terms.int(self.terms.ty(first), 0);
                let (at_start, grows) = (self.at_first(condition), self.terms.compare(Op::Lt, zero, first));
                Some(self.terms.implies(at_start, grows))
            }
            (Op::Shr, Op::Lt | Op::Le, false) => (least + i128::from(op == Op::Lt) > 0).then_some(Term::TRUE),
            (Op::Shr, Op::Ne, _) if self.terms.number(bound) == Some(0) => {
                (self.terms.range(first).low >= 0).then_some(Term::TRUE)
            }
            _ => return None,
        };
        let mut held = self.held_at_both_ends(condition, true);
        if direction == Op::Shl || fails.is_some() {
            // Later iterations would overflow, or come after the value has become 0.
            let width = self.terms.ty(first).bits();
            let step = self.slope(amount).and_then(|step| self.terms.number(step)).filter(|&step| step > 0)?;
            let early = self.terms.with_number(Op::Le, self.counter, (i128::from(width) + step - 1) / step);
            let endless = fails.map_or(Term::FALSE, |fails| self.terms.not(fails));
            let possible = self.terms.or(early, endless);
            held = self.terms.and(held, possible);
        }
        Some(Test { held, exact: true, fails_at: None, fails })
    }

    /// The direction, the first value and the amount, if the term is a shift that only moves one way.
    fn scaling(&mut self, term: Term) -> Option<(Op, Term, Term)> {
        let Kind::Op(op, operands) = self.terms.kind(term).clone() else { return None };
        match (op, &operands[..]) {
            (Op::Shl | Op::Shr, &[first, amount]) => (!self.changes(first)).then_some((op, first, amount)),
            (Op::Convert, &[inner]) if self.terms.ty(term).bits() >= 32 => self.scaling(inner),
            // A signed value that is halved towards zero: the negative arm never passes a test for `> 0`.
            (Op::Select, &[is_negative, _, positive]) if !self.changes(is_negative) => {
                let (op, first, amount) = self.scaling(positive)?;
                (is_negative == self.terms.with_number(Op::Lt, first, 0)).then_some((op, first, amount))
            }
            _ => None,
        }
    }
}

/// The iterations that start, if running the recurrences shows that there are at most `most`.
pub(super) fn count_by_running(
    terms: &mut Terms,
    again: Term,
    recurrences: &[Recurrence],
    most: usize,
) -> Option<usize> {
    let mut values: Vec<(Recurrence, Term)> = recurrences.iter().map(|&r| (r, r.first)).collect();
    for count in 1..=most {
        values.retain(|&(_, value)| terms.number(value).is_some());
        let mut now = Substitution::new(values.iter().map(|(recurrence, value)| (recurrence.current, *value)));
        if now.apply(terms, again) == Term::FALSE {
            return Some(count);
        }
        values.iter_mut().for_each(|(recurrence, value)| *value = now.apply(terms, recurrence.next));
    }
    None
}
