//! Upper bounds of an index, in terms of the parameters and the launch: `i` is at most `n - 1` where `i < n`.
//!
//! What a condition cannot name is cancelled part by part, by adding multiples of what is known not to be negative.

use super::algebra::Algebra;
use jaminan::Op;
use protocol::poly::{Monomial, Poly};
use protocol::{Kind, Launch, Role, Term};

/// How many bounds are looked for, and how many steps that may take.
const MAX_BOUNDS: usize = 3;
const MAX_STEPS: usize = 60;
const MAX_DEPTH: usize = 12;
/// A range beyond this comes from a type, and not from the kernel.
const SMALL: i128 = 1 << 12;

/// What holds where an event happens.
pub(super) struct Ceilings {
    launch: Launch,
    /// None is negative.
    pub facts: Vec<Poly>,
    steps: usize,
}

impl Ceilings {
    pub fn new(algebra: &mut Algebra, launch: Launch, guard: &[Term]) -> Ceilings {
        let mut facts = Vec::new();
        for condition in guard.iter().flat_map(|&all| algebra.terms.conjuncts(all)).collect::<Vec<_>>() {
            let Kind::Op(op @ (Op::Lt | Op::Le | Op::Eq), both) = algebra.terms.kind(condition).clone() else {
                continue;
            };
            if algebra.terms.ty(both[0]).is_integer() {
                let difference = &algebra.poly(both[1]) - &algebra.poly(both[0]);
                facts.extend((op == Op::Eq).then(|| -&difference));
                facts.push(&difference + -i128::from(op == Op::Lt));
            }
        }
        let all = facts.clone();
        let is_tighter = |a: &Poly, b: &Poly| (b - a).as_number().is_some_and(|more| more > 0);
        facts.retain(|fact| !all.iter().any(|other| is_tighter(other, fact)));
        // A bound on a quotient bounds its dividend.
        for atom in facts.iter().flat_map(Poly::atoms).collect::<Vec<_>>() {
            if let Some([dividend, divisor]) = algebra.division(atom) {
                facts.push(&(&(&(&Poly::from(atom) + 1) * &divisor) - &dividend) + -1);
            }
        }
        Ceilings { launch, facts, steps: 0 }
    }

    /// The likeliest to be tight come first.
    pub fn of(&mut self, algebra: &mut Algebra, index: &Poly) -> Vec<Poly> {
        self.steps = 0;
        self.search(algebra, index, &[])
    }

    fn search(&mut self, algebra: &mut Algebra, index: &Poly, used: &[&Poly]) -> Vec<Poly> {
        let unknowns = index.parts().map(|(monomial, _)| unknown_factors(algebra, monomial));
        let pivot = unknowns.max_by_key(|factors| factors.last().copied()).unwrap_or_default();
        if pivot.is_empty() {
            return vec![index.clone()];
        }
        self.steps += 1;
        if self.steps > MAX_STEPS || used.len() > MAX_DEPTH {
            return Vec::new();
        }
        let weight = coefficient(algebra, index, &pivot);
        let mut facts = self.facts.clone();
        if let [atom] = pivot[..] {
            facts.extend(self.facts_of(algebra, atom));
        }
        let mut ways: Vec<((usize, usize), Poly, Poly)> = Vec::new();
        for fact in facts.into_iter().filter(|fact| !used.contains(&fact)) {
            let counterweight = -&coefficient(algebra, &fact, &pivot);
            if counterweight.sign() == weight.sign() {
                let left = unknown_part(algebra, &(&(index * &counterweight) + &(&fact * &weight)));
                // A guard that speaks of the whole index goes first, even if it brings in another.
                let own: Vec<Monomial> =
                    index.parts().map(|(monomial, _)| unknown_factors(algebra, monomial)).collect();
                let kept = left.filter(|monomial, _| own.contains(&unknown_factors(algebra, monomial))).size();
                ways.push(((kept, left.size()), fact, counterweight));
            }
        }
        ways.sort_by_key(|way| way.0);
        let mut bounds: Vec<Poly> = Vec::new();
        for (_, fact, counterweight) in &ways {
            let used = [used, &[fact]].concat();
            let found = match weight.over(counterweight) {
                Some(times) => self.search(algebra, &(index + &(&times * fact)), &used),
                None => self.by_division(algebra, index, &pivot, &used).into_iter().collect(),
            };
            for bound in found {
                match bounds.iter_mut().find(|known| known.without_constant() == bound.without_constant()) {
                    Some(known) if bound.constant() < known.constant() => *known = bound,
                    Some(_) => {}
                    None => bounds.push(bound),
                }
            }
            if bounds.len() >= MAX_BOUNDS {
                break;
            }
        }
        bounds.truncate(MAX_BOUNDS);
        bounds
    }

    /// Where the last fact used bounds a multiple of the index: from `4 * i < n`, `i` is below `(n + 3) / 4`.
    fn by_division(&mut self, algebra: &mut Algebra, index: &Poly, pivot: &Monomial, used: &[&Poly]) -> Option<Poly> {
        let (fact, earlier) = used.split_last()?;
        let (weight, divisor) = (coefficient(algebra, index, pivot), coefficient(algebra, fact, pivot));
        let sign = Poly::from(weight.sign());
        let (weight, divisor) = (&weight * &sign, -&(&divisor * &sign));
        let shared = unknown_part(algebra, index).filter(|monomial, _| {
            let factors = unknown_factors(algebra, monomial);
            !coefficient(algebra, fact, &factors).is_zero()
        });
        let part = shared.over(&weight).unwrap_or_else(|| &Poly::of(pivot.clone(), 1) * &sign);
        let multiple = self.search(algebra, &(&(&part * &divisor) + *fact), used).into_iter().next()?;
        let count = algebra.quotient(&multiple + &divisor, divisor);
        let rest = self.search(algebra, &(index - &(&part * &weight)), earlier).into_iter().next()?;
        Some(&(&weight * &(&count + -1)) + &rest)
    }

    /// What an atom's own meaning says of it. Every index is taken not to be negative.
    fn facts_of(&self, algebra: &mut Algebra, atom: Term) -> Vec<Poly> {
        let (own, range) = (Poly::from(atom), algebra.terms.range(atom));
        let below = |limit: &Poly| &(limit - &own) + -1;
        let mut facts = Vec::new();
        if let Some([dividend, divisor]) = algebra.division(atom) {
            let remainder = &dividend - &(&own * &divisor);
            facts.extend([&(&divisor - &remainder) + -1, remainder]);
        }
        match algebra.terms.kind(atom).clone() {
            Kind::Op(Op::Rem, both) => facts.push(below(&algebra.poly(both[1]))),
            Kind::Op(Op::Min | Op::And, both) => facts.extend(both.iter().map(|&limit| &algebra.poly(limit) - &own)),
            Kind::Op(Op::Max, both) => facts.extend(both.iter().map(|&limit| &own - &algebra.poly(limit))),
            Kind::Apply(id, _) if matches!(algebra.terms.symbol(id).role, Role::Builtin(..)) => {
                let Launch { thread_idx, block_idx, block_dim, grid_dim } = self.launch;
                let dims = thread_idx.into_iter().zip(block_dim).chain(block_idx.into_iter().zip(grid_dim));
                facts.extend(dims.filter(|&(index, _)| index == atom).map(|(_, dim)| below(&algebra.poly(dim))));
            }
            _ => {}
        }
        if facts.is_empty() && range.high < SMALL {
            facts.push(below(&(range.high + 1).into()));
        }
        facts.push(&own + -if range.low > -SMALL { range.low } else { 0 });
        facts
    }
}

fn unknown_factors(algebra: &mut Algebra, monomial: &Monomial) -> Monomial {
    monomial.iter().copied().filter(|&atom| !algebra.is_known(atom)).collect()
}

pub(super) fn unknown_part(algebra: &mut Algebra, poly: &Poly) -> Poly {
    poly.filter(|monomial, _| monomial.iter().any(|&atom| !algebra.is_known(atom)))
}

/// What the product of unknown atoms is multiplied by.
fn coefficient(algebra: &mut Algebra, poly: &Poly, factors: &Monomial) -> Poly {
    let parts = poly.filter(|monomial, _| unknown_factors(algebra, monomial) == *factors);
    parts.over(&Poly::of(factors.clone(), 1)).unwrap_or_default()
}
