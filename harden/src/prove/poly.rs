//! Polynomials with integer coefficients, over atoms that each stand for one unchanging integer.

use num_integer::gcd;
use std::collections::BTreeMap;
use std::ops::{Add, Neg, Sub};

const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 5;
/// Far enough below 2^127 that no chain of sums in a search can overflow.
const MAX_COEFFICIENT: u128 = 1 << 80;

/// Later atoms are described in terms of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(pub usize);

/// Each product of atoms is sorted, and no coefficient is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(BTreeMap<Vec<Atom>, i128>);

/// The least and the greatest value.
pub type Range = (i128, i128);

impl Poly {
    fn of(terms: impl IntoIterator<Item = (Vec<Atom>, i128)>) -> Poly {
        let mut sum = BTreeMap::new();
        terms.into_iter().for_each(|(atoms, coefficient)| *sum.entry(atoms).or_insert(0) += coefficient);
        sum.retain(|_, coefficient| *coefficient != 0);
        Poly(sum)
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Atom], i128)> {
        self.0.iter().map(|(atoms, &coefficient)| (&atoms[..], coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.0.keys().flatten().copied()
    }

    pub fn constant(&self) -> Option<i128> {
        self.atoms().next().is_none().then(|| self.constant_term())
    }

    pub fn constant_term(&self) -> i128 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn only_atom(&self) -> Option<Atom> {
        self.atoms().next().filter(|&atom| *self == Poly::from(atom))
    }

    /// Whether it is small enough to compute with.
    pub fn is_modest(&self) -> bool {
        let fits = |(atoms, coefficient): (&[Atom], i128)| {
            atoms.len() <= MAX_DEGREE && coefficient.unsigned_abs() <= MAX_COEFFICIENT
        };
        self.0.len() <= MAX_TERMS && self.terms().all(fits)
    }

    /// `None` unless the product is modest.
    pub fn times(&self, other: &Poly) -> Option<Poly> {
        let mut terms = Vec::new();
        for (left, a) in self.terms() {
            for (right, b) in other.terms() {
                let mut atoms = [left, right].concat();
                atoms.sort_unstable();
                terms.push((atoms, a.checked_mul(b).filter(|product| product.unsigned_abs() <= MAX_COEFFICIENT)?));
            }
        }
        Some(Poly::of(terms)).filter(Poly::is_modest)
    }

    /// `(c, r)` such that this is `c * atom + r`, with no `atom` in `r`.
    pub fn split(&self, atom: Atom) -> (Poly, Poly) {
        let (with, without) = self.partition(|atoms, _| atoms.contains(&atom));
        let lower = |(mut atoms, coefficient): (Vec<Atom>, i128)| {
            atoms.iter().position(|&it| it == atom).map(|at| atoms.remove(at));
            (atoms, coefficient)
        };
        (Poly::of(with.0.into_iter().map(lower)), without)
    }

    /// The terms that pass a test, and the others.
    pub fn partition(&self, test: impl Fn(&[Atom], i128) -> bool) -> (Poly, Poly) {
        let (passed, failed) = self.0.clone().into_iter().partition(|(atoms, coefficient)| test(atoms, *coefficient));
        (Poly(passed), Poly(failed))
    }

    /// The greatest common divisor of the coefficients, the constant term's apart.
    pub fn content(&self) -> i128 {
        self.terms().filter(|(atoms, _)| !atoms.is_empty()).fold(0, |so_far, (_, next)| gcd(so_far, next))
    }

    /// Rounded down. `None` unless the divisor is positive, and divides all but the constant term.
    pub fn over(&self, divisor: i128) -> Option<Poly> {
        let quotient = |(atoms, coefficient): (&[Atom], i128)| (atoms.to_vec(), coefficient.div_euclid(divisor));
        (divisor > 0 && self.content() % divisor == 0).then(|| Poly::of(self.terms().map(quotient)))
    }

    /// The simplest polynomial that is negative exactly where this one is.
    pub fn reduced(&self) -> Poly {
        self.over(self.content()).unwrap_or_else(|| self.clone())
    }

    /// `None` if it is beyond 128 bits.
    pub fn range(&self, range_of: impl Fn(Atom) -> Range) -> Option<Range> {
        self.terms().try_fold((0i128, 0i128), |(low, high), (atoms, coefficient)| {
            let term = atoms.iter().try_fold((coefficient, coefficient), |(a, b), &atom| {
                let (c, d) = range_of(atom);
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                Some((corners.into_iter().min()?, corners.into_iter().max()?))
            })?;
            Some((low.checked_add(term.0)?, high.checked_add(term.1)?))
        })
    }
}

impl From<i128> for Poly {
    fn from(constant: i128) -> Poly {
        Poly::of([(Vec::new(), constant)])
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Poly {
        Poly::of([(vec![atom], 1)])
    }
}

impl Add<&Poly> for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        Poly::of(self.0.clone().into_iter().chain(other.0.clone()))
    }
}

impl Add<i128> for &Poly {
    type Output = Poly;

    fn add(self, constant: i128) -> Poly {
        self + &Poly::from(constant)
    }
}

impl Sub<&Poly> for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        self + &-other
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        Poly(self.0.iter().map(|(atoms, coefficient)| (atoms.clone(), -coefficient)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reduction_keeps_the_sign_of_every_value() {
        let x = Atom(0);
        for (slope, constant) in [(4, -5), (4, 3), (-6, 7), (-6, -1)] {
            let poly = &Poly::from(x).times(&slope.into()).unwrap() + constant;
            for value in -5..5 {
                let at = |poly: &Poly| poly.range(|_| (value, value)).unwrap().0;
                assert_eq!(at(&poly.reduced()) >= 0, at(&poly) >= 0);
            }
        }
    }

    #[test]
    fn a_range_beyond_128_bits_is_unknown() {
        let x = Poly::from(Atom(0));
        let cube = x.times(&x).and_then(|square| square.times(&x)).unwrap();
        assert_eq!(cube.range(|_| (-2, 3)), Some((-18, 27)));
        assert_eq!(cube.range(|_| (0, 1 << 64)), None);
    }
}
