//! Gaussian elimination, for the commonest proof: equal addresses have equal digits, so the two threads are one.
//!
//! Only a variable with coefficient 1 or -1 is solved for, so each step is a substitution of equals for equals.

use super::Propagation;
use crate::ladder::system::{Form, Formula, INFINITY, Meaning, Monomial, Poly, Range, Split, Var, split_by_gcd};
use rustc_hash::FxHashMap;
use std::collections::{BTreeSet, VecDeque};

const MAX_EQUATIONS: usize = 96;
const MAX_SIZES: usize = 6;

/// Variables with their values. No value mentions a variable that comes before it.
#[derive(Default)]
struct Solved(Vec<(Var, Poly)>);

impl Solved {
    /// Equal to `poly` wherever the equations hold.
    fn reduce(&self, poly: &Poly) -> Poly {
        self.0.iter().fold(poly.clone(), |poly, (var, value)| {
            let occurs = poly.vars().any(|own| own == *var);
            occurs.then(|| poly.with(*var, value)).flatten().unwrap_or(poly)
        })
    }

    /// For the oldest variable that can be solved for, so that a dividend gives way to its digits.
    fn add(&mut self, zero: &Poly) {
        let is_alone = |var: Var| zero.vars().filter(|&own| own == var).count() == 1;
        let unit = |&(monomial, sign): &(Monomial, i128)| {
            Some((monomial.as_var().filter(|&var| sign.abs() == 1 && is_alone(var))?, sign))
        };
        if let Some((var, sign)) = zero.terms().iter().find_map(unit) {
            self.0.push((var, &Poly::from(var) - &zero.map(|coefficient| coefficient * sign)));
        }
    }
}

impl Propagation<'_> {
    /// Whether the equations that have been found refute the formula.
    pub(super) fn refutes_by_equations(&mut self, formula: Formula) -> bool {
        let (mut solved, mut waiting) = (Solved::default(), self.zeros());
        for _ in 0..MAX_EQUATIONS {
            let Some(zero) = waiting.pop_front() else { break };
            let zero = self.reduce(&solved, &zero);
            let (unit, rest) = zero.variable_part().primitive();
            if !zero.range(&|var| self.range_of(var)).contains(0) || zero.constant() % unit != 0 {
                return true;
            }
            let number = -zero.constant() / unit;
            match split_by_gcd(&rest, Range::point(number), &|var| self.range_of(var)) {
                Some(Split::Impossible) => return true,
                Some(Split::Into(parts)) => {
                    parts.iter().for_each(|(part, range)| waiting.extend(range.as_point().map(|it| part + -it)))
                }
                None => {
                    let zero = &rest + -number;
                    match self.split_by_size(&solved, &zero) {
                        Some(parts) => waiting.extend(parts),
                        None => solved.add(&zero),
                    }
                }
            }
        }
        let range = |form| self.reduce(&solved, self.system.form(form)).range(&|var| self.range_of(var));
        !solved.0.is_empty() && self.is_false_in(&range, formula, &mut FxHashMap::default())
    }

    /// If `zero` is `stride * rows + rest` and `rest` is smaller than the stride, then `rows` and `rest` are 0.
    fn split_by_size(&self, solved: &Solved, zero: &Poly) -> Option<[Poly; 2]> {
        let mut sizes: Vec<Var> = zero.filter(|monomial, _| monomial.is_product()).vars().collect();
        sizes.retain(|&var| self.system.variable(var).shared);
        sizes.sort_unstable();
        sizes.dedup();
        sizes.truncate(MAX_SIZES);
        let naturals = if sizes.is_empty() { Vec::new() } else { self.naturals(solved) };
        sizes.into_iter().find_map(|size| {
            let (unit, rows) = zero.cofactor(size).primitive();
            let rest = zero.filter(|monomial, _| !monomial.factors().contains(&size));
            let stride = Poly::from(size).map(|_| unit.abs());
            let bounds = || naturals.iter().filter(|it| it.coefficient(size.into()) > 0);
            let is_positive = |poly: Poly| {
                let is_plainly = |poly: &Poly| poly.range(&|var| self.range_of(var)).low > 0;
                let multiple = |bound: &Poly| bound.times(&(unit.abs() / bound.coefficient(size.into())).into());
                is_plainly(&poly) || bounds().filter_map(multiple).any(|bound| is_plainly(&(&poly - &bound)))
            };
            (is_positive(&stride - &rest) && is_positive(&stride + &rest)).then_some([rows, rest])
        })
    }

    /// Polynomials of several variables that are known not to be negative.
    fn naturals(&self, solved: &Solved) -> Vec<Poly> {
        let mut naturals = Vec::new();
        for (&form, range) in self.forms.iter().filter(|(form, _)| self.system.form(**form).terms().len() > 1) {
            let poly = self.reduce(solved, self.system.form(form));
            naturals.extend((range.low > -INFINITY).then(|| &poly + -range.low));
            naturals.extend((range.high < INFINITY).then(|| &-&poly + range.high));
        }
        naturals
    }

    fn reduce(&self, solved: &Solved, poly: &Poly) -> Poly {
        self.work.update(|work| work + (poly.terms().len() * (1 + solved.0.len() / 8)) as u64);
        solved.reduce(poly)
    }

    /// Polynomials that are 0: for the fixed variables, the divisions by constants, and the fixed comparisons.
    fn zeros(&mut self) -> VecDeque<Poly> {
        let mut forms: Vec<Form> = self.forms.keys().copied().collect();
        forms.sort_unstable();
        let mut vars: BTreeSet<Var> = forms.iter().flat_map(|&form| self.system.form(form).vars()).collect();
        let (mut fixed, mut divisions) = (Vec::new(), Vec::new());
        // A dividend mentions only older variables.
        while let Some(var) = vars.pop_last() {
            fixed.extend(self.range_of(var).as_point().map(|number| &Poly::from(var) + -number));
            match &*self.system.meaning(var) {
                Meaning::Remainder(quotient) => _ = vars.insert(*quotient),
                Meaning::Quotient(division) if division.divisor.as_constant().is_some_and(|number| number > 0) => {
                    divisions.push(&self.system.recombined(var, division) - &division.dividend);
                    vars.extend(division.dividend.vars());
                }
                _ => {}
            }
        }
        let equation = |&form: &Form| Some(&**self.system.form(form) + -self.forms[&form].as_point()?);
        let equations: Vec<Poly> = forms.iter().filter_map(equation).filter(|zero| zero.vars().count() > 1).collect();
        if equations.is_empty() {
            return VecDeque::new();
        }
        fixed.into_iter().chain(divisions.into_iter().rev()).chain(equations).collect()
    }
}
