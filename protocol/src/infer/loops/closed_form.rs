//! Solves the recurrences of a loop for the iteration `k`. One with no closed form becomes an unknown function of `k`
//! and of all that it is computed from, so that threads which agree on those still agree on it.

use super::super::Run;
use super::Iteration;
use super::carried::Recurrence;
use super::inputs::Inputs;
use crate::{Kind, Role, Substitution, Symbol, SymbolId, Term, Terms, Variation};
use jaminan::{Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_PERIOD: usize = 8;
/// The most variables that may take part in one cycle of values.
const MAX_CYCLING: usize = 4;
const WIDE_TYPES: [Type; 4] = [Type::I32, Type::U32, Type::I64, Type::U64];

pub(super) struct Solution {
    /// From each placeholder to its value in the iteration `k`.
    pub substitution: Substitution,
    /// An integer that no data reaches is not linear in `k`, so unrolling would make it plainer.
    pub has_irregular_control: bool,
}

impl Run<'_> {
    pub(super) fn solve(&mut self, iteration: &Iteration) -> Solution {
        let counter = iteration.counter;
        let mut open = iteration.recurrences.clone();
        let mut solved: Vec<(Term, Term)> = Vec::new();
        let mut has_irregular_control = false;
        loop {
            let terms = &mut self.protocol.terms;
            let mut known = Substitution::new(solved.iter().copied());
            open.iter_mut().for_each(|recurrence| recurrence.next = known.apply(terms, recurrence.next));
            let mut solver = Solver::new(counter, iteration.again, &open);
            let found: Vec<(Term, Form)> =
                open.iter().filter_map(|r| Some((r.current, solver.form(terms, r)?))).collect();
            if found.is_empty() {
                break;
            }
            has_irregular_control |= found.iter().any(|(_, form)| form.is_geometric);
            let closed: FxHashSet<Term> = found.iter().map(|&(current, _)| current).collect();
            open.retain(|recurrence| !closed.contains(&recurrence.current));
            for (current, form) in found {
                solved.push((current, form.value));
                // C computes with a narrow integer only after widening it.
                for (wide, ty) in form.wide.into_iter().flat_map(|wide| WIDE_TYPES.map(|ty| (wide, ty))) {
                    solved.push((terms.convert(ty, current), terms.convert(ty, wide)));
                }
            }
        }
        let mut inputs = Inputs::new(&self.protocol.terms, counter, &open);
        for recurrence in &open {
            let value = self.unknown_function(recurrence, &mut inputs, counter);
            has_irregular_control = has_irregular_control || self.is_plain_integer(value);
            solved.push((recurrence.current, value));
        }
        Solution { substitution: Substitution::new(solved), has_irregular_control }
    }

    fn unknown_function(&mut self, recurrence: &Recurrence, inputs: &mut Inputs, counter: Term) -> Term {
        let terms = &mut self.protocol.terms;
        let (mut args, uses) = inputs.of(terms, recurrence.current);
        args.insert(0, counter);
        let placeholder = terms.head(recurrence.current).expect("a placeholder is a variable");
        let symbol = terms.declare(Symbol { uses, ..terms.symbol(placeholder).clone() });
        if let Some(choices) = self.objects.choices.get(&placeholder).cloned() {
            self.objects.choices.insert(symbol, choices);
        }
        terms.apply(symbol, &args)
    }

    fn is_plain_integer(&self, value: Term) -> bool {
        let terms = &self.protocol.terms;
        let is_data = |id: SymbolId| {
            let symbol = terms.symbol(id);
            matches!(symbol.role, Role::Contents(_) | Role::Load(_))
                || !symbol.role.is_exact() && symbol.variation != Variation::Uniform
                || !symbol.uses.is_empty()
        };
        terms.ty(value).is_integer() && !terms.symbols_in([value]).into_iter().any(is_data)
    }
}

/// Which terms hold one of some variables.
pub(super) struct Occurrence {
    known: FxHashMap<Term, bool>,
    oldest: Term,
}

impl Occurrence {
    pub fn of(variables: impl IntoIterator<Item = Term>) -> Occurrence {
        let known: FxHashMap<Term, bool> = variables.into_iter().map(|variable| (variable, true)).collect();
        Occurrence { oldest: known.keys().copied().min().unwrap_or(Term::FALSE), known }
    }

    pub fn is_in(&mut self, terms: &Terms, term: Term) -> bool {
        if term < self.oldest {
            return false;
        }
        if let Some(&known) = self.known.get(&term) {
            return known;
        }
        let found = terms.kind(term).operands().iter().any(|&operand| self.is_in(terms, operand));
        self.known.insert(term, found);
        found
    }
}

struct Form {
    value: Term,
    /// The value as an `i32`, for a narrow integer that never wraps.
    wide: Option<Term>,
    is_geometric: bool,
}

struct Solver<'a> {
    counter: Term,
    again: Term,
    open: &'a [Recurrence],
    /// By placeholder, the position in `open`.
    positions: FxHashMap<Term, usize>,
    placeholders: Occurrence,
    counters: Occurrence,
}

impl<'a> Solver<'a> {
    fn new(counter: Term, again: Term, open: &'a [Recurrence]) -> Solver<'a> {
        let currents = || open.iter().map(|recurrence| recurrence.current);
        let (placeholders, counters) = (Occurrence::of(currents()), Occurrence::of([counter]));
        Solver { counter, again, open, positions: currents().zip(0..).collect(), placeholders, counters }
    }

    fn changes(&mut self, terms: &Terms, term: Term) -> bool {
        self.placeholders.is_in(terms, term) || self.counters.is_in(terms, term)
    }

    fn form(&mut self, terms: &mut Terms, recurrence: &Recurrence) -> Option<Form> {
        let plain = |value| Form { value, wide: None, is_geometric: false };
        if recurrence.next == recurrence.current {
            return Some(plain(recurrence.first));
        }
        if terms.ty(recurrence.current).is_float() {
            return None;
        }
        self.linear(terms, recurrence)
            .or_else(|| self.delayed(terms, recurrence).map(plain))
            .or_else(|| self.geometric(terms, recurrence).map(|value| Form { is_geometric: true, ..plain(value) }))
            .or_else(|| self.periodic(terms, recurrence).map(plain))
    }

    /// `x += step`.
    fn linear(&mut self, terms: &mut Terms, &Recurrence { current, first, next }: &Recurrence) -> Option<Form> {
        let ty = Some(terms.ty(current)).filter(|ty| ty.is_integer())?;
        let step = difference(terms, next, current, ty).filter(|&step| !self.changes(terms, step))?;
        // C computes narrow integers as `int`.
        let wide = if ty.bits() < 32 { Type::I32 } else { ty };
        let [first, count, step] = [first, self.counter, step].map(|term| terms.convert(wide, term));
        let distance = terms.mul(count, step);
        let value = terms.add(first, distance);
        let (lowest, steps) = (terms.range(first).low, terms.range(step));
        let has_room = |most: i128| lowest >= 0 && steps.low >= 0 && ty.holds(most + steps.high);
        let never_wraps = wide != ty && self.greatest_to_go_on(terms, current).is_some_and(has_room);
        Some(Form { value: terms.convert(ty, value), wide: never_wraps.then_some(value), is_geometric: false })
    }

    /// A bound on a variable that is not negative, in each iteration that another follows.
    fn greatest_to_go_on(&self, terms: &Terms, variable: Term) -> Option<i128> {
        let bounds = terms.conjuncts(self.again).into_iter().filter_map(|condition| {
            let [value, bound] = terms.as_op(condition, Op::Lt).or(terms.as_op(condition, Op::Le))?;
            let is_widened = terms.ty(value).bits() >= 32 && terms.as_op(value, Op::Convert) == Some([variable]);
            is_widened.then(|| terms.range(bound).high)
        });
        bounds.min()
    }

    /// A value that each iteration computes afresh, for the next.
    fn delayed(&mut self, terms: &mut Terms, &Recurrence { first, next, .. }: &Recurrence) -> Option<Term> {
        if self.placeholders.is_in(terms, next) {
            return None;
        }
        let previous = terms.with_number(Op::Add, self.counter, -1);
        let later = terms.replace(next, self.counter, previous);
        let is_first = terms.with_number(Op::Eq, self.counter, 0);
        Some(terms.select(is_first, first, later))
    }

    /// `x *= 2^c`, `x /= 2^c`, or their shifts.
    fn geometric(&self, terms: &mut Terms, &Recurrence { current, first, next }: &Recurrence) -> Option<Term> {
        let ty = Some(terms.ty(current)).filter(|ty| ty.is_integer() && ty.bits() >= 32)?;
        let (op, bits) = match terms.kind(next) {
            Kind::Op(Op::Add, operands) if operands[..] == [current, current] => (Op::Shl, 1),
            Kind::Op(op, operands) if operands.len() == 2 && operands[0] == current => {
                let constant = terms.number(operands[1]).filter(|&constant| constant > 0)? as u64;
                match op {
                    Op::Shl | Op::Shr if constant < 32 => (*op, constant as u32),
                    Op::Mul if constant.is_power_of_two() => (Op::Shl, constant.ilog2()),
                    Op::Div if constant.is_power_of_two() => (Op::Div, constant.ilog2()),
                    _ => return None,
                }
            }
            _ => return None,
        };
        let count = terms.convert(Type::U32, self.counter);
        let amount = terms.with_number(Op::Mul, count, bits.into());
        match op {
            Op::Shl => self.stops_below_a_bound(terms, current).then(|| terms.binary(Op::Shl, first, amount)),
            Op::Div if terms.range(first).low < 0 => {
                // Division rounds towards zero, and a shift downwards.
                let (is_negative, size) = (terms.with_number(Op::Lt, first, 0), terms.op(ty, Op::Neg, &[first]));
                let (positive, shrunk) = (terms.binary(Op::Shr, first, amount), terms.binary(Op::Shr, size, amount));
                let negative = terms.op(ty, Op::Neg, &[shrunk]);
                Some(terms.select(is_negative, negative, positive))
            }
            _ => Some(terms.binary(Op::Shr, first, amount)),
        }
    }

    /// A loop may run until its bit is shifted out, which the closed form would take for an overflow that never happens.
    fn stops_below_a_bound(&self, terms: &Terms, growing: Term) -> bool {
        let mut occurrence = Occurrence::of([growing]);
        terms.conjuncts(self.again).into_iter().all(|condition| {
            let bound = terms.as_op(condition, Op::Lt).or(terms.as_op(condition, Op::Le)).map(|[_, bound]| bound);
            !occurrence.is_in(terms, bound.unwrap_or(condition))
        })
    }

    /// The recurrence and those that it is computed from, if they are few and none mentions the counter.
    fn cycle_of(&mut self, terms: &Terms, recurrence: &Recurrence) -> Option<Vec<&'a Recurrence>> {
        let (mut members, mut waiting, mut seen) = (Vec::new(), vec![recurrence.current], FxHashSet::default());
        while let Some(term) = waiting.pop() {
            if !self.placeholders.is_in(terms, term) || !seen.insert(term) {
                continue;
            }
            let Some(&position) = self.positions.get(&term) else {
                waiting.extend(terms.kind(term).operands());
                continue;
            };
            let next = self.open[position].next;
            if members.len() == MAX_CYCLING || self.counters.is_in(terms, next) {
                return None;
            }
            members.push(position);
            waiting.push(next);
        }
        members.sort_unstable();
        Some(members.into_iter().map(|position| &self.open[position]).collect())
    }

    /// Values that come round again, such as two buffers that swap.
    fn periodic(&mut self, terms: &mut Terms, recurrence: &Recurrence) -> Option<Term> {
        let group = self.cycle_of(terms, recurrence)?;
        let position = group.iter().position(|member| member.current == recurrence.current)?;
        let mut states: Vec<Vec<Term>> = vec![group.iter().map(|member| member.first).collect()];
        loop {
            let last = &states[states.len() - 1];
            let mut step = Substitution::new(group.iter().map(|member| member.current).zip(last.iter().copied()));
            let next: Vec<Term> = group.iter().map(|member| step.apply(terms, member.next)).collect();
            if next == states[0] {
                break;
            }
            let constant = next.iter().all(|&value| terms.number(value).is_some());
            if states.len() >= if constant { MAX_PERIOD } else { 2 } {
                return None;
            }
            states.push(next);
        }
        let phase = terms.with_number(Op::Rem, self.counter, states.len() as i128);
        let choose = |otherwise, (at, state): (usize, &Vec<Term>)| {
            let here = terms.with_number(Op::Eq, phase, at as i128);
            terms.select(here, state[position], otherwise)
        };
        Some(states.iter().enumerate().skip(1).fold(states[0][position], choose))
    }
}

/// `term - origin` as a `ty` in which `origin` no longer occurs, if the term adds something to it in that width or more.
pub(in crate::infer) fn difference(terms: &mut Terms, term: Term, origin: Term, ty: Type) -> Option<Term> {
    Difference { origin, ty, occurrence: Occurrence::of([origin]), known: FxHashMap::default() }.of(terms, term)
}

struct Difference {
    origin: Term,
    ty: Type,
    occurrence: Occurrence,
    known: FxHashMap<Term, Term>,
}

impl Difference {
    fn of(&mut self, terms: &mut Terms, term: Term) -> Option<Term> {
        if term == self.origin {
            return Some(terms.int(self.ty, 0));
        }
        if let Some(&known) = self.known.get(&term) {
            return Some(known);
        }
        let Kind::Op(op, operands) = terms.kind(term).clone() else { return None };
        if !terms.ty(term).is_integer() || terms.ty(term).bits() < self.ty.bits() {
            return None;
        }
        let has: Vec<bool> = operands.iter().map(|&operand| self.occurrence.is_in(terms, operand)).collect();
        let (inner, other) = match (op, &has[..]) {
            (Op::Add | Op::Sub, [true, false]) => (operands[0], operands[1]),
            (Op::Add, [false, true]) => (operands[1], operands[0]),
            (Op::Convert, [true]) => return self.of(terms, operands[0]),
            (Op::Select, [false, true, true]) => {
                let (then, otherwise) = (self.of(terms, operands[1])?, self.of(terms, operands[2])?);
                let result = terms.select(operands[0], then, otherwise);
                self.known.insert(term, result);
                return Some(result);
            }
            _ => return None,
        };
        let (inner, other) = (self.of(terms, inner)?, terms.convert(self.ty, other));
        Some(terms.binary(op, inner, other))
    }
}
