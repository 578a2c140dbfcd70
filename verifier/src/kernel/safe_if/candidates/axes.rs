//! An offset as a sum of digits times strides: `row * d.stride + col` has two axes.

use super::algebra::Algebra;
use jaminan::Op;
use protocol::poly::Poly;
use protocol::{Kind, Role, Symbol, Term};
use std::collections::{BTreeMap, BTreeSet};

/// How many nodes of an offset are looked at.
const MAX_NODES: usize = 400;

#[derive(Clone, Debug, Default)]
pub(super) struct Axis {
    /// Made of parameters, or 1.
    pub stride: Poly,
    /// With the constants and dimensions that it is multiplied by.
    pub digit: Poly,
    /// The terms that make up the digit, which may have axes of their own.
    pub sources: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(super) struct Axes {
    /// What no parameter multiplies.
    pub unit: Poly,
    pub strided: Vec<Axis>,
    /// The parameters that are only added.
    pub base: Poly,
}

struct Walk<'a> {
    algebra: &'a mut Algebra,
    by_stride: BTreeMap<Poly, Axis>,
    uniform: Poly,
    nodes: usize,
}

impl Axes {
    pub fn of(algebra: &mut Algebra, offset: Term) -> Axes {
        let mut walk = Walk { algebra, by_stride: BTreeMap::new(), uniform: Poly::default(), nodes: 0 };
        walk.add(offset, &1.into(), &1.into());
        let Walk { algebra, mut by_stride, uniform, .. } = walk;
        let (mut unit, mut base) = (by_stride.remove(&1.into()).unwrap_or_default().digit, Poly::default());
        for (monomial, coefficient) in uniform.parts() {
            let part = Poly::of(monomial.clone(), coefficient);
            let (stride, scale) = factors(algebra, &part);
            match by_stride.get_mut(&stride) {
                Some(axis) => axis.digit = &axis.digit + &scale,
                None if monomial.is_empty() => unit = &unit + &part,
                None => base = &base + &part,
            }
        }
        let mut strided = Vec::new();
        for axis in by_stride.into_values().filter(|axis| axis.digit.as_number().is_none()) {
            // `i - q * n` is a remainder, and one digit.
            if axis.digit.without_constant().parts().all(|(_, coefficient)| coefficient < 0) {
                unit = &unit + &(&axis.digit * &axis.stride);
            } else {
                strided.push(axis);
            }
        }
        Axes { unit, strided, base }
    }

    /// Makes an axis of each parameter that the array's writes add different multiples of, as `p(0)` and `p(1)` do.
    pub fn with_unrolled(mut self, algebra: &mut Algebra, bases: &BTreeSet<Poly>) -> Axes {
        let params: BTreeSet<Term> =
            bases.iter().flat_map(Poly::atoms).filter(|&atom| algebra.name(atom).is_some()).collect();
        for stride in params.into_iter().map(Poly::from) {
            let multiples: BTreeSet<i128> = bases.iter().map(|base| base.divide(&stride).0.constant()).collect();
            let step = multiples.iter().zip(multiples.iter().skip(1)).map(|(a, b)| b - a).min();
            let (Some(step), Some(first), Some(last)) = (step, multiples.first(), multiples.last()) else { continue };
            if self.strided.iter().all(|axis| axis.stride != stride) {
                let symbol = Symbol::counter("copy").within(0, (last - first) / step);
                let digit = Poly::of(vec![algebra.terms.variable(symbol)], step);
                self.strided.push(Axis { stride, digit, sources: Vec::new() });
            }
        }
        self
    }

    /// Each digit, with its stride.
    pub fn digits(&self) -> impl Iterator<Item = (Poly, &Poly)> {
        [(1.into(), &self.unit)].into_iter().chain(self.strided.iter().map(|axis| (axis.stride.clone(), &axis.digit)))
    }

    /// Puts the strided axes in their likeliest order, from the inside out, and says whether it is the only one.
    pub fn sort(&mut self, algebra: &mut Algebra) -> bool {
        let speeds: BTreeMap<Poly, _> =
            self.strided.iter().map(|axis| (axis.stride.clone(), slowness(algebra, &axis.digit))).collect();
        self.strided
            .sort_by_key(|axis| (axis.stride.parts().map(|(monomial, _)| monomial.len()).max(), axis.stride.clone()));
        let is_nested = |pair: &[Axis]| pair[1].stride.over(&pair[0].stride).is_some();
        if self.strided.windows(2).all(is_nested) {
            return true;
        }
        // Strides are declared in their order, from one end or the other; the digits tell which.
        let is_plain = |axis: &Axis| axis.stride.atoms().count() == 1;
        if let [first, .., last] = &self.strided[..]
            && self.strided.iter().all(is_plain)
            && speeds[&first.stride] > speeds[&last.stride]
        {
            self.strided.reverse();
        }
        false
    }
}

/// Smaller for a digit that changes from one thread to the next.
fn slowness(algebra: &mut Algebra, digit: &Poly) -> (Option<Term>, usize) {
    let terms = &algebra.terms;
    let is_index = |term: &Term| {
        terms.head(*term).is_some_and(|id| matches!(terms.symbol(id).role, Role::Builtin(..)))
            && !algebra.is_dimension(*term)
    };
    // The indices are declared from `threadIdx.x` to `blockIdx.z`.
    let index = terms.subterms(digit.atoms()).into_iter().find(is_index);
    // What is subtracted has been divided off, and a remainder is the fast part of its dividend.
    let mut divisions = 0;
    let mut lead = digit.parts().filter(|&(monomial, c)| c > 0 && !monomial.is_empty()).map(|part| part.0[0]).min();
    while let Some(term) = lead {
        lead = match algebra.division(term) {
            Some([dividend, divisor]) => {
                divisions += divisor.atoms().count().max(1);
                dividend.filter(|_, coefficient| coefficient > 0).atoms().max()
            }
            None => algebra.terms.as_op(term, Op::Rem).and_then(|[dividend, _]| algebra.poly(dividend).atoms().max()),
        };
    }
    (index, divisions)
}

/// A uniform multiplier's parameters, and its constants and dimensions.
fn factors(algebra: &Algebra, multiplier: &Poly) -> (Poly, Poly) {
    if multiplier.atoms().all(|atom| algebra.is_dimension(atom)) {
        return (1.into(), multiplier.clone());
    }
    let dimensions = multiplier.common_factors().into_iter().filter(|&atom| algebra.is_dimension(atom));
    let scale = Poly::of(dimensions.collect(), multiplier.content() * multiplier.sign());
    multiplier.over(&scale).map_or((multiplier.clone(), 1.into()), |stride| (stride, scale))
}

impl Walk<'_> {
    fn add(&mut self, term: Term, stride: &Poly, scale: &Poly) {
        self.nodes += 1;
        if self.algebra.is_uniform(term) {
            self.uniform = &self.uniform + &(&self.algebra.poly(term) * &(stride * scale));
            return;
        }
        if let Some(inner) = self.algebra.converted(term) {
            return self.add(inner, stride, scale);
        }
        if let Some((inner, multiplier)) = self.as_multiple(term) {
            let (more, times) = factors(self.algebra, &multiplier);
            return self.add(inner, &(stride * &more), &(scale * &times));
        }
        match self.algebra.terms.kind(term).clone() {
            Kind::Op(op @ (Op::Add | Op::Sub), both) if stride.as_number().is_some() && self.nodes < MAX_NODES => {
                self.add(both[0], stride, scale);
                self.add(both[1], stride, &if op == Op::Add { scale.clone() } else { -scale });
            }
            _ => {
                let axis = self.by_stride.entry(stride.clone()).or_default();
                axis.stride = stride.clone();
                axis.digit = &axis.digit + &(&self.algebra.poly(term) * scale);
                axis.sources.push(term);
            }
        }
    }

    fn as_multiple(&mut self, term: Term) -> Option<(Term, Poly)> {
        if let Some([value, bits]) = self.algebra.terms.as_op(term, Op::Shl) {
            return Some((value, self.algebra.power(bits)?));
        }
        let [a, b] = self.algebra.terms.as_op(term, Op::Mul)?;
        let (value, multiplier) = [(a, b), (b, a)].into_iter().find(|&(_, other)| self.algebra.is_uniform(other))?;
        Some((value, self.algebra.poly(multiplier)))
    }
}
