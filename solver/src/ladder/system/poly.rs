//! Polynomials with integer coefficients.

use super::Range;
use num_integer::gcd;
use std::ops::{Add, Neg, Sub};

const MAX_DEGREE: usize = 7;
const MAX_MONOMIALS: usize = 128;
/// Leaves room in `i128` for the sums that are made of products.
const MAX_COEFFICIENT: i128 = 1 << 96;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub(super) u32);

/// A product of variables, in order. Monomials are ordered by degree first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Monomial {
    degree: u8,
    factors: [Var; MAX_DEGREE],
}

/// Ordered by monomial, and without zero coefficients.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Poly(Vec<(Monomial, i128)>);

impl Monomial {
    pub const ONE: Monomial = Monomial { degree: 0, factors: [Var(0); MAX_DEGREE] };

    pub fn factors(&self) -> &[Var] {
        &self.factors[..self.degree.into()]
    }

    pub fn is_product(&self) -> bool {
        self.degree > 1
    }

    pub fn as_var(&self) -> Option<Var> {
        (self.degree == 1).then_some(self.factors[0])
    }

    pub fn times(mut self, other: Monomial) -> Option<Monomial> {
        let (start, end) = (usize::from(self.degree), usize::from(self.degree + other.degree));
        self.factors.get_mut(start..end)?.copy_from_slice(other.factors());
        self.factors[..end].sort_unstable();
        self.degree += other.degree;
        Some(self)
    }

    pub fn over(mut self, divisor: Monomial) -> Option<Monomial> {
        for factor in divisor.factors() {
            let place = self.factors().iter().position(|own| own == factor)?;
            self.factors.copy_within(place + 1.., place);
            self.factors[MAX_DEGREE - 1] = Var(0);
            self.degree -= 1;
        }
        Some(self)
    }

    pub fn range(&self, range_of: &impl Fn(Var) -> Range) -> Range {
        let product = self.factors().iter().map(|&var| range_of(var)).reduce(|a, b| a * b).unwrap_or(Range::point(1));
        if matches!(self.factors(), [a, b] if a == b) { product.meet(Range::at_least(0)) } else { product }
    }
}

impl From<Var> for Monomial {
    fn from(var: Var) -> Monomial {
        let mut factors = [Var(0); MAX_DEGREE];
        factors[0] = var;
        Monomial { degree: 1, factors }
    }
}

impl Poly {
    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.0
    }

    pub fn monomials(&self) -> impl Iterator<Item = Monomial> + '_ {
        self.0.iter().map(|term| term.0)
    }

    pub fn vars(&self) -> impl Iterator<Item = Var> + '_ {
        self.0.iter().flat_map(|term| term.0.factors()).copied()
    }

    pub fn coefficient(&self, monomial: Monomial) -> i128 {
        self.0.binary_search_by_key(&monomial, |term| term.0).map_or(0, |place| self.0[place].1)
    }

    pub fn constant(&self) -> i128 {
        self.0.first().filter(|term| term.0.degree == 0).map_or(0, |term| term.1)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.0.last().is_none_or(|term| term.0.degree == 0).then(|| self.constant())
    }

    pub fn as_var(&self) -> Option<Var> {
        if let [(monomial, 1)] = self.0[..] { monomial.as_var() } else { None }
    }

    pub fn has_products(&self) -> bool {
        self.0.last().is_some_and(|term| term.0.is_product())
    }

    /// Whether it is small enough to be an operand.
    pub fn is_modest(&self) -> bool {
        self.0.len() <= MAX_MONOMIALS && self.0.iter().all(|term| term.1.abs() <= MAX_COEFFICIENT)
    }

    pub fn filter(&self, keep: impl Fn(Monomial, i128) -> bool) -> Poly {
        Poly(self.0.iter().copied().filter(|term| keep(term.0, term.1)).collect())
    }

    pub fn variable_part(&self) -> Poly {
        self.filter(|monomial, _| monomial.degree > 0)
    }

    pub fn map(&self, change: impl Fn(i128) -> i128) -> Poly {
        Poly(self.0.iter().map(|term| (term.0, change(term.1))).filter(|term| term.1 != 0).collect())
    }

    /// The greatest common divisor of the coefficients; 0 for the zero polynomial.
    pub fn content(&self) -> i128 {
        self.0.iter().fold(0, |common, term| if common == 1 { 1 } else { gcd(term.1, common) })
    }

    /// A factor and a polynomial whose product this is. The latter has content 1 and a positive last coefficient.
    pub fn primitive(&self) -> (i128, Poly) {
        let factor = self.0.last().map_or(1, |last| self.content() * last.1.signum());
        (factor, if factor == 1 { self.clone() } else { self.map(|coefficient| coefficient / factor) })
    }

    /// The product, unless it would be immodest.
    pub fn times(&self, other: &Poly) -> Option<Poly> {
        if self.0.len() * other.0.len() > MAX_MONOMIALS {
            return None;
        }
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        let product = |(a, b): (&(Monomial, i128), &(Monomial, i128))| {
            Some((a.0.times(b.0)?, a.1.checked_mul(b.1).filter(|c| c.unsigned_abs() <= MAX_COEFFICIENT as u128)?))
        };
        pairs.map(product).collect()
    }

    /// The monomials that `var` divides, divided by it.
    pub fn cofactor(&self, var: Var) -> Poly {
        self.0.iter().filter_map(|term| Some((term.0.over(var.into())?, term.1))).collect()
    }

    /// With `value`, which must not mention `var`, in place of it; `None` if that would be immodest.
    pub fn with(&self, var: Var, value: &Poly) -> Option<Poly> {
        let cofactor = self.cofactor(var);
        if cofactor.0.is_empty() {
            return Some(self.clone());
        }
        let rest = self.filter(|monomial, _| !monomial.factors().contains(&var));
        Some(&rest + &cofactor.with(var, value)?.times(value)?).filter(Poly::is_modest)
    }

    /// The largest `w` such that each term of `w` times the variable part of `divisor` is a term of this polynomial.
    pub fn multiples_of(&self, divisor: &Poly) -> Poly {
        let Some(&(lead, unit)) = divisor.0.last().filter(|term| term.0.degree > 0) else { return Poly::default() };
        let multiple = |&(monomial, coefficient): &(Monomial, i128)| {
            let (factor, scale) = (monomial.over(lead)?, coefficient / unit);
            let occurs = |&(part, c): &(Monomial, i128)| {
                part.degree == 0
                    || part.times(factor).is_some_and(|m| c.checked_mul(scale) == Some(self.coefficient(m)))
            };
            (scale != 0 && divisor.0.iter().all(occurs)).then_some((factor, scale))
        };
        self.0.iter().filter_map(multiple).collect()
    }

    pub fn range(&self, range_of: &impl Fn(Var) -> Range) -> Range {
        self.0.iter().fold(Range::point(0), |sum, term| sum + term.0.range(range_of) * Range::point(term.1))
    }
}

impl FromIterator<(Monomial, i128)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(terms: I) -> Poly {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_by_key(|term| term.0);
        terms.dedup_by(|later, kept| {
            let alike = later.0 == kept.0;
            kept.1 += if alike { later.1 } else { 0 };
            alike
        });
        terms.retain(|term| term.1 != 0);
        Poly(terms)
    }
}

impl From<i128> for Poly {
    fn from(number: i128) -> Poly {
        Poly(if number == 0 { Vec::new() } else { vec![(Monomial::ONE, number)] })
    }
}

impl From<Monomial> for Poly {
    fn from(monomial: Monomial) -> Poly {
        Poly(vec![(monomial, 1)])
    }
}

impl From<Var> for Poly {
    fn from(var: Var) -> Poly {
        Monomial::from(var).into()
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        self.0.iter().chain(&other.0).copied().collect()
    }
}

impl Add<i128> for &Poly {
    type Output = Poly;

    fn add(self, number: i128) -> Poly {
        [(Monomial::ONE, number)].into_iter().chain(self.0.iter().copied()).collect()
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        self.0.iter().copied().chain(other.0.iter().map(|term| (term.0, -term.1))).collect()
    }
}

impl Neg for &Poly {
    type Output = Poly;

    fn neg(self) -> Poly {
        self.map(|coefficient| -coefficient)
    }
}
