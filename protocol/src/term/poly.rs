//! Polynomials over terms. They only make guesses, which are then proved, so their arithmetic may saturate.

use super::Term;
use num_integer::gcd;
use std::collections::BTreeMap;
use std::ops::{Add, Mul, Neg, Sub};

/// Steps of one long division.
const MAX_DIVISION_STEPS: usize = 32;

/// Sorted factors.
pub type Monomial = Vec<Term>;

/// No coefficient is 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Poly(BTreeMap<Monomial, i128>);

impl Poly {
    pub fn of(mut monomial: Monomial, coefficient: i128) -> Poly {
        monomial.sort_unstable();
        Poly::from_iter([(monomial, coefficient)])
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = (&Monomial, i128)> {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Term> {
        self.0.keys().flatten().copied()
    }

    /// How many parts it has.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn constant(&self) -> i128 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn as_number(&self) -> Option<i128> {
        self.atoms().next().is_none().then(|| self.constant())
    }

    pub fn filter(&self, mut keep: impl FnMut(&Monomial, i128) -> bool) -> Poly {
        self.parts().filter(|&(monomial, c)| keep(monomial, c)).map(|(monomial, c)| (monomial.clone(), c)).collect()
    }

    pub fn without_constant(&self) -> Poly {
        self.filter(|monomial, _| !monomial.is_empty())
    }

    /// The part of the highest degree.
    fn lead(&self) -> Option<(&Monomial, i128)> {
        self.parts().max_by_key(|(monomial, _)| monomial.len())
    }

    /// The sign that it has where all atoms are large.
    pub fn sign(&self) -> i128 {
        self.lead().map_or(0, |(_, coefficient)| coefficient.signum())
    }

    /// The greatest common divisor of the coefficients, or 1.
    pub fn content(&self) -> i128 {
        self.parts().fold(0, |common, (_, coefficient)| gcd(common, coefficient.saturating_abs())).max(1)
    }

    /// The factors that every part has.
    pub fn common_factors(&self) -> Monomial {
        let mut common = self.0.keys().next().cloned().unwrap_or_default();
        for monomial in self.0.keys() {
            let mut left = monomial.clone();
            common.retain(|atom| left.iter().position(|other| other == atom).map(|at| left.remove(at)).is_some());
        }
        common
    }

    /// A quotient and what is left over.
    pub fn divide(&self, divisor: &Poly) -> (Poly, Poly) {
        let (mut quotient, mut rest) = (Poly::default(), self.clone());
        let Some((lead, unit)) = divisor.lead() else { return (quotient, rest) };
        for _ in 0..MAX_DIVISION_STEPS {
            let divides = |(monomial, c): (&Monomial, i128)| {
                (c.checked_rem(unit)? == 0).then_some(Poly::of(without(monomial, lead)?, c / unit))
            };
            let Some(part) = rest.parts().find_map(divides) else { break };
            rest = &rest - &(&part * divisor);
            quotient = &quotient + &part;
        }
        (quotient, rest)
    }

    pub fn over(&self, divisor: &Poly) -> Option<Poly> {
        let (quotient, rest) = self.divide(divisor);
        rest.is_zero().then_some(quotient)
    }
}

fn without(monomial: &Monomial, factors: &Monomial) -> Option<Monomial> {
    let mut rest = monomial.clone();
    for factor in factors {
        rest.remove(rest.iter().position(|atom| atom == factor)?);
    }
    Some(rest)
}

impl FromIterator<(Monomial, i128)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(parts: I) -> Poly {
        let mut sums: BTreeMap<Monomial, i128> = BTreeMap::new();
        for (monomial, coefficient) in parts {
            let sum = sums.entry(monomial).or_default();
            *sum = sum.saturating_add(coefficient).max(-i128::MAX);
        }
        sums.retain(|_, sum| *sum != 0);
        Poly(sums)
    }
}

impl From<i128> for Poly {
    fn from(number: i128) -> Poly {
        Poly::of(Vec::new(), number)
    }
}

impl From<Term> for Poly {
    fn from(atom: Term) -> Poly {
        Poly::of(vec![atom], 1)
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        self.0.clone().into_iter().chain(other.0.clone()).collect()
    }
}

impl Add<i128> for &Poly {
    type Output = Poly;

    fn add(self, number: i128) -> Poly {
        self + &Poly::from(number)
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self * &Poly::from(-1)
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        self.add(&-other)
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        let pairs = self.parts().flat_map(|a| other.parts().map(move |b| (a, b)));
        let product = |((a, c), (b, d)): ((&Monomial, i128), (&Monomial, i128))| {
            let mut factors = [&a[..], b].concat();
            factors.sort_unstable();
            (factors, c.saturating_mul(d))
        };
        pairs.map(product).collect()
    }
}
