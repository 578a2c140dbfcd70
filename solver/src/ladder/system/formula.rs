//! Hash-consed conditions in negation normal form. Intervals and the gcd test are applied as they are built.

use super::{INFINITY, Monomial, Poly, Range, System, Var};
use num_integer::gcd;
use std::cmp::Reverse;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Formula(u32);

/// A primitive polynomial without a constant, so that all comparisons of one quantity share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Within(Form, Range),
    Differs(Form, i128),
    All(Rc<[Formula]>),
    Any(Rc<[Formula]>),
}

impl Formula {
    pub const FALSE: Formula = Formula(0);
    pub const TRUE: Formula = Formula(1);
}

pub enum Split {
    Impossible,
    /// Each polynomial must be in its range.
    Into([(Poly, Range); 2]),
}

/// Writes `poly` as `g*x + rest` and asks which `x` can bring it into `wanted`: if none or one, that decides or splits.
pub fn split_by_gcd(poly: &Poly, wanted: Range, range_of: &impl Fn(Var) -> Range) -> Option<Split> {
    if !wanted.is_finite() || poly.terms().iter().all(|term| term.1.abs() == 1) {
        return None;
    }
    let mut sizes: Vec<i128> = poly.terms().iter().map(|term| term.1.abs()).collect();
    sizes.sort_unstable_by_key(|&size| Reverse(size));
    let mut divisors: Vec<i128> = sizes
        .iter()
        .scan(0, |common, &size| {
            *common = gcd(*common, size);
            (*common > 1).then_some(*common)
        })
        .collect();
    divisors.dedup();
    divisors.into_iter().rev().find_map(|divisor| {
        split(poly, wanted, divisor, poly.filter(|_, coefficient| coefficient % divisor != 0), range_of)
    })
}

/// As [`split_by_gcd`], with a coefficient for `g` and the others' residues for the rest. So a padded row of 33 counts
/// as 32 and 1.
pub fn split_by_residues(poly: &Poly, wanted: Range, range_of: &impl Fn(Var) -> Range) -> Option<Split> {
    let mut divisors: Vec<i128> = poly.terms().iter().map(|term| term.1.abs()).collect();
    divisors.retain(|&divisor| divisor > 2 && wanted.high - wanted.low < divisor);
    divisors.sort_unstable();
    divisors.dedup();
    divisors.into_iter().find_map(|divisor| {
        let half = (divisor - 1) / 2;
        let residue = |coefficient: i128| coefficient.signum() * ((coefficient.abs() + half) % divisor - half);
        split(poly, wanted, divisor, poly.map(residue), range_of)
    })
}

/// The divisor must divide every coefficient of `poly - rest`.
fn split(poly: &Poly, wanted: Range, divisor: i128, rest: Poly, range_of: &impl Fn(Var) -> Range) -> Option<Split> {
    let multiples = (wanted + -rest.range(range_of)).unscale(divisor);
    if multiples.is_empty() {
        return Some(Split::Impossible);
    }
    let left = wanted + Range::point(-multiples.as_point()? * divisor);
    Some(Split::Into([((poly - &rest).map(|coefficient| coefficient / divisor), multiples), (rest, left)]))
}

impl System {
    pub fn node(&self, formula: Formula) -> &Node {
        &self.nodes[formula.0 as usize]
    }

    pub fn form(&self, form: Form) -> &Rc<Poly> {
        &self.forms[form.0 as usize].0
    }

    pub fn at_most(&mut self, a: &Poly, b: &Poly) -> Formula {
        self.within(&(b - a), Range::at_least(0))
    }

    pub fn less(&mut self, a: &Poly, b: &Poly) -> Formula {
        self.within(&(b - a), Range::at_least(1))
    }

    pub fn equal(&mut self, a: &Poly, b: &Poly) -> Formula {
        self.is(&(a - b), 0)
    }

    pub fn is(&mut self, poly: &Poly, number: i128) -> Formula {
        self.within(poly, Range::point(number))
    }

    pub fn negative(&mut self, poly: &Poly) -> Formula {
        self.within(poly, Range::at_most(-1))
    }

    pub fn natural(&mut self, poly: &Poly) -> Formula {
        self.within(poly, Range::at_least(0))
    }

    pub fn positive(&mut self, poly: &Poly) -> Formula {
        self.within(poly, Range::at_least(1))
    }

    pub fn within(&mut self, poly: &Poly, wanted: Range) -> Formula {
        if let Some(number) = poly.as_constant() {
            return if wanted.contains(number) { Formula::TRUE } else { Formula::FALSE };
        }
        let (factor, primitive) = poly.variable_part().primitive();
        let form = self.intern_form(primitive);
        self.form_within(form, (wanted + Range::point(-poly.constant())).unscale(factor))
    }

    fn intern_form(&mut self, poly: Poly) -> Form {
        if let Some(&known) = self.known_forms.get(&poly) {
            return known;
        }
        let (form, range, poly) = (Form(self.forms.len() as u32), self.range(&poly), Rc::new(poly));
        self.known_forms.insert(poly.clone(), form);
        self.forms.push((poly, range));
        form
    }

    pub fn form_within(&mut self, form: Form, wanted: Range) -> Formula {
        let (poly, range) = self.forms[form.0 as usize].clone();
        let possible = range.meet(wanted);
        if possible.is_empty() {
            return Formula::FALSE;
        }
        if possible == range {
            return Formula::TRUE;
        }
        if let Some(ideal) = self.compare_as_indices(&poly, wanted) {
            return ideal;
        }
        let wanted = if possible.as_point().is_some() { possible } else { wanted };
        match split_by_gcd(&poly, wanted, &|var| self.variable(var).range) {
            Some(Split::Impossible) => Formula::FALSE,
            Some(Split::Into(parts)) => {
                let parts = parts.map(|(part, range)| self.within(&part, range));
                self.all(parts)
            }
            None => self.intern(Node::Within(form, wanted)),
        }
    }

    /// Two unsigned indices are close only if both or neither wrapped: else one of them is beyond 2^31.
    fn compare_as_indices(&mut self, poly: &Poly, wanted: Range) -> Option<Formula> {
        if self.borrows.is_empty() || wanted.magnitude() > 1 << 16 {
            return None;
        }
        let borrow = |monomial: Monomial| monomial.as_var().filter(|var| self.borrows.contains_key(var));
        let [a, b] = poly.monomials().filter_map(borrow).collect::<Vec<_>>()[..] else { return None };
        let borrows = &Poly::from(a) - &b.into();
        let distance = &(&self.borrows[&a] - &self.borrows[&b]) + &borrows.map(|sign| sign << 32);
        // `wanted` counts multiples of the factor. That is 2^32 if only the borrows are left, which is no closeness.
        let (factor, primitive) = distance.variable_part().primitive();
        if primitive != *poly || distance.constant().abs() > 1 << 16 || factor.abs() > 1 << 12 {
            return None;
        }
        let ideal = poly.filter(|monomial, _| monomial != a.into() && monomial != b.into());
        let parts = [self.is(&borrows, 0), self.within(&ideal, wanted)];
        Some(self.all(parts))
    }

    pub fn not(&mut self, formula: Formula) -> Formula {
        if let Some(&known) = self.negations.get(&formula) {
            return known;
        }
        let negation = match self.node(formula).clone() {
            Node::Within(form, range) => self.outside(form, range),
            Node::Differs(form, number) => self.form_within(form, Range::point(number)),
            Node::All(parts) => {
                let parts: Vec<Formula> = parts.iter().map(|&part| self.not(part)).collect();
                self.any(parts)
            }
            Node::Any(parts) => {
                let parts: Vec<Formula> = parts.iter().map(|&part| self.not(part)).collect();
                self.all(parts)
            }
        };
        self.negations.insert(formula, negation);
        self.negations.entry(negation).or_insert(formula);
        negation
    }

    fn outside(&mut self, form: Form, range: Range) -> Formula {
        let whole = self.forms[form.0 as usize].1;
        if let Some(number) = range.as_point().filter(|&number| whole.low < number && number < whole.high) {
            return self.intern(Node::Differs(form, number));
        }
        let below = (range.low > -INFINITY).then(|| self.form_within(form, Range::at_most(range.low - 1)));
        let above = (range.high < INFINITY).then(|| self.form_within(form, Range::at_least(range.high + 1)));
        self.any(below.into_iter().chain(above))
    }

    /// Bounds on one form are joined, which turns the overlap of two aligned accesses into an equation.
    pub fn all(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let parts = self.flatten(parts, |node| if let Node::All(inner) = node { Some(inner) } else { None });
        if parts.first() == Some(&Formula::FALSE) {
            return Formula::FALSE;
        }
        let bound =
            |part: Formula| if let Node::Within(form, range) = *self.node(part) { Some((form, range)) } else { None };
        let mut bounds: Vec<(Form, Range)> = parts.iter().filter_map(|&part| bound(part)).collect();
        bounds.sort_by_key(|bound| bound.0);
        if bounds.windows(2).all(|pair| pair[0].0 != pair[1].0) {
            return self.connect(parts, Node::All, Formula::TRUE);
        }
        let mut joined: Vec<Formula> = parts.iter().copied().filter(|&part| bound(part).is_none()).collect();
        for group in bounds.chunk_by(|a, b| a.0 == b.0) {
            joined.push(self.form_within(group[0].0, group.iter().fold(Range::ALL, |all, bound| all.meet(bound.1))));
        }
        self.all(joined)
    }

    pub fn any(&mut self, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let parts = self.flatten(parts, |node| if let Node::Any(inner) = node { Some(inner) } else { None });
        if parts.first() == Some(&Formula::TRUE) {
            Formula::TRUE
        } else {
            self.connect(parts, Node::Any, Formula::FALSE)
        }
    }

    pub fn implies<const N: usize>(&mut self, premises: [Formula; N], conclusion: Formula) -> Formula {
        let escapes = premises.map(|premise| self.not(premise));
        self.any(escapes.into_iter().chain([conclusion]))
    }

    /// `then` where the condition holds, and `otherwise` where it does not.
    pub fn either(&mut self, condition: Formula, then: Formula, otherwise: Formula) -> Formula {
        let parts = [self.implies([condition], then), self.any([condition, otherwise])];
        self.all(parts)
    }

    pub fn iff(&mut self, a: Formula, b: Formula) -> Formula {
        let not_b = self.not(b);
        self.either(a, b, not_b)
    }

    fn flatten(
        &self,
        parts: impl IntoIterator<Item = Formula>,
        inner: impl Fn(&Node) -> Option<&Rc<[Formula]>>,
    ) -> Vec<Formula> {
        let mut flat = Vec::new();
        for part in parts {
            flat.extend_from_slice(inner(self.node(part)).map_or(&[part], |inner| inner));
        }
        flat.sort_unstable();
        flat.dedup();
        flat
    }

    fn connect(&mut self, parts: Vec<Formula>, node: fn(Rc<[Formula]>) -> Node, neutral: Formula) -> Formula {
        match parts[..] {
            [] => neutral,
            [only] => only,
            _ => self.intern(node(parts.into())),
        }
    }

    fn intern(&mut self, node: Node) -> Formula {
        let next = Formula(self.nodes.len() as u32);
        let formula = *self.known_nodes.entry(node.clone()).or_insert(next);
        if formula == next {
            self.nodes.push(node);
        }
        formula
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values of `x`, `y` and `z`, each in `-3..=3`, at which `holds` does.
    fn solutions(holds: impl Fn(&dyn Fn(&Poly, Range) -> bool) -> bool) -> Vec<[i128; 3]> {
        let points = (0..343).map(|n| [n / 49 - 3, n / 7 % 7 - 3, n % 7 - 3]);
        let is_solution = |point: &[i128; 3]| {
            holds(&|poly, range| poly.range(&|var| Range::point(point[var.index()])).is_within(range))
        };
        points.filter(is_solution).collect()
    }

    #[test]
    fn a_split_keeps_the_solutions_and_residues_split_what_has_no_common_factor() {
        let (range_of, mut by_residues_alone) = (|_| Range::new(-3, 3), 0);
        for coefficients in [[33, 32, 1], [65, -32, 0], [1025, 1024, -1], [-64, 32, 1], [31, 33, 64], [6, 10, 15]] {
            let poly: Poly = (0..3).map(|n| Var(n).into()).zip(coefficients).collect();
            for wanted in (-70..70).flat_map(|low| [Range::point(low), Range::new(low, low + 3)]) {
                let splits = [split_by_gcd(&poly, wanted, &range_of), split_by_residues(&poly, wanted, &range_of)];
                by_residues_alone += usize::from(matches!(splits, [None, Some(_)]));
                for split in splits.into_iter().flatten() {
                    let found = solutions(|is_in| match &split {
                        Split::Impossible => false,
                        Split::Into(parts) => parts.iter().all(|(part, range)| is_in(part, *range)),
                    });
                    assert_eq!(found, solutions(|is_in| is_in(&poly, wanted)), "{coefficients:?} in {wanted:?}");
                }
            }
        }
        assert!(by_residues_alone > 280, "{by_residues_alone}");
    }
}
