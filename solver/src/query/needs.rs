//! How much of an array of unknown size a kernel needs.
//!
//! A closed form is guessed, by putting each bound that an index is tested against in its place, and then proved.

use super::{Defect, Prover};
use jaminan::{Builtin, Op, Type};
use protocol::phases::EventId;
use protocol::poly::Poly;
use protocol::{ArrayId, Kind, Launch, Role, Side, Term, Terms};
use std::collections::BTreeMap;

/// For all the arrays of a launch, in the ladder's units.
const WORK: u64 = 1_000_000;
const MAX_ACCESSES: usize = 64;
const MAX_MONOMIALS: usize = 6;
const MAX_DEGREE: usize = 6;
const MAX_DEPTH: u32 = 12;

impl Prover<'_> {
    pub(super) fn find_needs(&mut self) {
        if !self.questions.needs || self.questions.is_past_proof {
            return;
        }
        let mut by_array: BTreeMap<ArrayId, Vec<EventId>> = BTreeMap::new();
        self.flow.accesses().for_each(|(event, access)| by_array.entry(access.array).or_default().push(event));
        self.ladder.economize();
        let work_limit = self.ladder.work() + WORK;
        for (array, events) in by_array {
            let is_known = |&event: &EventId| !self.analysis.of_event(self.flow, event).data;
            if events.len() <= MAX_ACCESSES && events.iter().all(is_known) && self.protocol.extent(array).is_none() {
                let need = self.need(array, &events, work_limit).map(|count| show(&count, &self.protocol.terms));
                self.findings.needs.extend(need.map(|need| (array, need)));
            }
        }
    }

    fn need(&mut self, array: ArrayId, events: &[EventId], work_limit: u64) -> Option<Poly> {
        let unit = self.protocol.array(array).shape.element_bytes().into();
        let mut guesses: Vec<Poly> = Vec::new();
        for &event in events {
            let (at, terms) = (&self.flow.events[event], &self.protocol.terms);
            let tests = at.guard.conditions().iter().flat_map(|&all| terms.conjuncts(all)).collect();
            let guess = Guess { terms, launch: self.protocol.launch, tests };
            let [offset, bytes] = [at.access()?.offset, at.access()?.bytes].map(|term| guess.most(term, MAX_DEPTH));
            let count = divided(&(&offset? + &bytes?), unit)?;
            match guesses.iter_mut().find(|known| (&**known - &count).as_number().is_some()) {
                Some(known) if known.constant() < count.constant() => *known = count,
                Some(_) => {}
                None => guesses.push(count),
            }
        }
        let is_enough = |count: &Poly| {
            events.iter().all(|&event| self.ladder.work() < work_limit && self.stays_below(event, count, unit))
        };
        guesses.into_iter().take(3).filter(|count| count.size() <= MAX_MONOMIALS).find(is_enough)
    }

    /// If no factor of the count is negative. Nothing that was read is relied on.
    fn stays_below(&mut self, event: EventId, count: &Poly, unit: i128) -> bool {
        let Some(access) = self.flow.events[event].access() else { return false };
        let mut query = self.lone_query(Defect::Bounds, event);
        let terms = self.terms();
        let is_exact = |&condition: &Term| {
            terms.symbols_in([condition]).into_iter().all(|symbol| terms.symbol(symbol).role.is_exact())
        };
        query.conditions.retain(is_exact);
        let extent = [terms.int(Type::I64, 0), term_of(&(count * &unit.into()), terms)];
        let inside = protocol::is_inside(terms, access.offset, access.bytes, extent);
        let negative: Vec<Term> = count.atoms().map(|size| terms.with_number(Op::Lt, size, 0)).collect();
        let excused = terms.any(negative.into_iter().chain([inside]));
        let excused = self.seen_in(&query, Side::First, excused);
        query.conditions.push(self.terms().not(excused));
        self.refutes(&query.conditions)
    }
}

struct Guess<'a> {
    terms: &'a Terms,
    launch: Launch,
    tests: Vec<Term>,
}

impl Guess<'_> {
    fn unconverted(&self, term: Term) -> Term {
        self.terms.as_op(term, Op::Convert).map_or(term, |[inner]| self.unconverted(inner))
    }

    /// `x` and `c`, for the term `x + c`.
    fn split(&self, term: Term) -> (Term, i128) {
        let term = self.unconverted(term);
        let sum = self.terms.as_op(term, Op::Add).and_then(|[x, c]| Some((self.unconverted(x), self.signed(c)?)));
        sum.unwrap_or((term, 0))
    }

    /// `x - 1` on unsigned types is a sum with a large constant.
    fn signed(&self, term: Term) -> Option<i128> {
        let (number, half) = (self.terms.number(term)?, 1 << (self.terms.ty(term).bits() - 1));
        Some(if number >= half && half > 1 { number - 2 * half } else { number })
    }

    fn is_uniform(&self, term: Term) -> bool {
        let is_size =
            |role: &Role| matches!(role, Role::Param | Role::Builtin(Builtin::BlockDim | Builtin::GridDim, _));
        self.terms.symbols_in([term]).into_iter().all(|id| is_size(&self.terms.symbol(id).role))
    }

    /// The likely largest value, over factors that the launch and the parameters determine.
    fn most(&self, term: Term, depth: u32) -> Option<Poly> {
        let (depth, (term, constant)) = (depth.checked_sub(1)?, self.split(term));
        let most = self.tested(term, depth).or_else(|| self.composed(term, depth))?;
        let is_modest = |(factors, scale): (&Vec<Term>, i128)| factors.len() <= MAX_DEGREE && scale.abs() < 1 << 62;
        Some(&most + constant).filter(|most| most.size() <= 4 * MAX_MONOMIALS && most.parts().all(is_modest))
    }

    fn tested(&self, term: Term, depth: u32) -> Option<Poly> {
        self.tests.iter().rev().filter(|_| !self.is_uniform(term)).find_map(|&test| {
            let Kind::Op(op @ (Op::Lt | Op::Le), sides) = self.terms.kind(test) else { return None };
            let (_, constant) = Some(self.split(sides[0])).filter(|&(tested, _)| tested == term)?;
            Some(&self.most(sides[1], depth / 2)? + (-constant - i128::from(*op == Op::Lt)))
        })
    }

    fn composed(&self, term: Term, depth: u32) -> Option<Poly> {
        let most = |term| self.most(term, depth);
        let below = |term| Some(&most(term)? + -1);
        match self.terms.kind(term) {
            Kind::Const(_) => self.signed(term).map(Poly::from),
            Kind::Op(Op::Add, parts) => Some(&most(parts[0])? + &most(parts[1])?),
            Kind::Op(Op::Mul, parts) => Some(&most(parts[0])? * &most(parts[1])?),
            Kind::Op(Op::Shl, parts) => {
                Some(&most(parts[0])? * &Poly::from(1 << self.terms.number(parts[1])?.clamp(0, 32)))
            }
            Kind::Op(Op::Sub, parts) if self.is_uniform(parts[1]) => Some(&most(parts[0])? - &most(parts[1])?),
            _ if self.is_uniform(term) && self.terms.ty(term).is_integer() => Some(term.into()),
            Kind::Op(Op::Sub, parts) => most(parts[0]),
            Kind::Op(Op::Rem, parts) => below(parts[1]),
            Kind::Op(Op::Min, parts) => parts.iter().find(|&&part| self.is_uniform(part)).and_then(|&part| most(part)),
            Kind::Apply(id, _) => match self.terms.symbol(*id).role {
                Role::Builtin(Builtin::ThreadIdx, axis) => below(self.launch.get(Builtin::BlockDim, axis)),
                Role::Builtin(Builtin::BlockIdx, axis) => below(self.launch.get(Builtin::GridDim, axis)),
                _ => None,
            },
            Kind::Op(..) => Some(self.terms.range(term).high).filter(|&high| high < 1 << 16).map(Poly::from),
        }
    }
}

/// The constant is rounded up.
fn divided(bytes: &Poly, unit: i128) -> Option<Poly> {
    let rest = bytes.without_constant().over(&unit.into())?;
    Some(&rest + bytes.constant().saturating_add(unit - 1).div_euclid(unit))
}

fn term_of(poly: &Poly, terms: &mut Terms) -> Term {
    poly.parts().fold(terms.int(Type::I64, 0), |sum, (factors, coefficient)| {
        let monomial = factors.iter().fold(terms.int(Type::I64, 1), |product, &factor| {
            let factor = terms.convert(Type::I64, factor);
            terms.mul(product, factor)
        });
        let monomial = terms.with_number(Op::Mul, monomial, coefficient);
        terms.add(sum, monomial)
    })
}

fn show(poly: &Poly, terms: &Terms) -> String {
    let mut monomials: Vec<_> = poly.parts().collect();
    monomials.sort_by_key(|&(factors, coefficient)| (coefficient < 0, std::cmp::Reverse(factors.len())));
    let factor = |&term: &Term| match terms.kind(term) {
        Kind::Op(..) => format!("({})", terms.display(term)),
        Kind::Const(_) | Kind::Apply(..) => terms.display(term),
    };
    let mut text = String::new();
    for (factors, coefficient) in monomials {
        let number = (coefficient.abs() != 1 || factors.is_empty()).then(|| coefficient.abs().to_string());
        text += if coefficient < 0 { " - " } else { " + " };
        text += &number.into_iter().chain(factors.iter().map(factor)).collect::<Vec<_>>().join(" * ");
    }
    text.strip_prefix(" + ").map_or_else(|| format!("0{text}"), str::to_owned)
}
