//! Refutation without Z3: bounds flow from the conditions that must hold to their variables and back.

mod eliminate;

use super::encode::Ranges;
use super::system::{Form, Formula, Meaning, Node, Poly, Range, Split, System, Var, split_by_gcd, split_by_residues};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

/// Bounds can creep towards each other for ever, as in `x < y && y < z && z < x`.
const MAX_ROUNDS: usize = 5;
/// A comparison with at most so many solutions counts as an equation, as the overlap of two vectors does.
const MAX_EQUATION_WIDTH: i128 = 64;

/// What a formula implies.
pub struct Learnt {
    /// Of applications of symbols.
    pub ranges: Ranges,
    /// What divisibility has split its equations into. Z3 would find that only by branching.
    pub equations: Vec<Formula>,
}

struct Propagation<'a> {
    system: &'a mut System,
    variables: FxHashMap<Var, Range>,
    forms: FxHashMap<Form, Range>,
    /// What was found false, and what was assumed, in this round.
    impossible: FxHashMap<Formula, bool>,
    assumed: FxHashSet<Formula>,
    changed: bool,
    equations: Vec<Formula>,
    is_thorough: bool,
    /// Gains one for each monomial that is looked at.
    work: &'a Cell<u64>,
}

/// The ranges that the formula forces on applications of symbols; `None` if it cannot hold.
pub fn propagate(system: &mut System, formula: Formula, work: &Cell<u64>) -> Option<Ranges> {
    let mut state = Propagation::new(system, false, work);
    state.settle(&[formula])?;
    Some(state.ranges())
}

/// As [`propagate`], but it also reads equations digit by digit, and solves them.
pub fn propagate_thoroughly(system: &mut System, formula: Formula, work: &Cell<u64>) -> Option<Learnt> {
    let mut state = Propagation::new(system, true, work);
    state.settle(&[formula])?;
    let rewritten = state.with_dividends_written_out();
    if !rewritten.is_empty() {
        state.settle(&[&rewritten[..], &[formula]].concat())?;
    }
    (!state.refutes_by_equations(formula)).then(|| Learnt { ranges: state.ranges(), equations: state.equations })
}

impl<'a> Propagation<'a> {
    fn new(system: &'a mut System, is_thorough: bool, work: &'a Cell<u64>) -> Propagation<'a> {
        let (variables, forms, impossible, assumed, equations) = Default::default();
        Propagation { system, variables, forms, impossible, assumed, changed: false, equations, is_thorough, work }
    }

    fn settle(&mut self, formulas: &[Formula]) -> Option<()> {
        for _ in 0..MAX_ROUNDS {
            self.impossible.clear();
            self.assumed.clear();
            formulas.iter().try_for_each(|&formula| self.assume(formula))?;
            if !std::mem::take(&mut self.changed) {
                break;
            }
        }
        Some(())
    }

    fn ranges(&self) -> Ranges {
        self.variables.iter().filter_map(|(&var, &range)| Some((self.system.variable(var).term?, range))).collect()
    }

    /// The equations, with `q*d + r` for each dividend whose quotient or remainder they mention, or whose remainder is
    /// known. So `2*t - t%8` becomes `16*q + r`.
    fn with_dividends_written_out(&mut self) -> Vec<Formula> {
        let is_narrow = |range: &Range| range.high - range.low < MAX_EQUATION_WIDTH;
        let mut equations: Vec<(Form, Range)> =
            self.forms.iter().filter(|(_, range)| is_narrow(range)).map(|(&form, &range)| (form, range)).collect();
        equations.sort_unstable_by_key(|equation| equation.0);
        let mut fixed: Vec<Var> =
            self.variables.iter().filter(|(_, range)| range.as_point().is_some()).map(|(&var, _)| var).collect();
        fixed.sort_unstable();
        let mut found = Vec::new();
        for (form, range) in equations {
            let original = self.system.form(form).clone();
            let mut poly = (*original).clone();
            for var in original.vars().chain(fixed.iter().copied()).filter(|_| original.terms().len() > 1) {
                poly = self.written_out(&poly, var).unwrap_or(poly);
            }
            found.extend((poly != *original).then(|| self.system.within(&poly, range)));
        }
        found
    }

    /// If `var` belongs to a division by a constant, and the polynomial mentions a variable of its dividend.
    fn written_out(&mut self, poly: &Poly, var: Var) -> Option<Poly> {
        let quotient = if let Meaning::Remainder(quotient) = *self.system.meaning(var) { quotient } else { var };
        let Meaning::Quotient(division) = &*self.system.meaning(quotient) else { return None };
        division.divisor.as_constant().filter(|_| !division.dividend.has_products())?;
        let mut units = division.dividend.terms().iter().filter(|term| term.1.abs() == 1);
        let (replaced, sign) = units.find_map(|&(monomial, sign)| {
            Some((monomial.as_var().filter(|&unit| poly.vars().any(|own| own == unit))?, sign))
        })?;
        let zero = &self.system.recombined(quotient, division) - &division.dividend;
        poly.with(replaced, &(&Poly::from(replaced) + &zero.map(|coefficient| coefficient * sign)))
    }

    fn range_of(&self, var: Var) -> Range {
        self.variables.get(&var).copied().unwrap_or(self.system.variable(var).range)
    }

    fn range(&self, form: Form) -> Range {
        self.work.update(|work| work + self.system.form(form).terms().len() as u64);
        let computed = self.system.form(form).range(&|var| self.range_of(var));
        self.forms.get(&form).map_or(computed, |known| known.meet(computed))
    }

    fn assume(&mut self, formula: Formula) -> Option<()> {
        if !self.assumed.insert(formula) {
            return Some(());
        }
        match self.system.node(formula).clone() {
            Node::Within(form, wanted) => self.restrict(form, wanted),
            Node::Differs(form, number) => match self.range(form) {
                range if range.low == number => self.restrict(form, Range::at_least(number + 1)),
                range if range.high == number => self.restrict(form, Range::at_most(number - 1)),
                _ => Some(()),
            },
            Node::All(parts) => parts.iter().try_for_each(|&part| self.assume(part)),
            Node::Any(parts) => {
                let open: Vec<Formula> =
                    parts.iter().copied().filter(|&part| !self.is_impossible(part)).take(2).collect();
                if open.len() == 2 { Some(()) } else { self.assume(*open.first()?) }
            }
        }
    }

    fn is_impossible(&mut self, formula: Formula) -> bool {
        let mut known = std::mem::take(&mut self.impossible);
        let is_impossible = self.is_false_in(&|form| self.range(form), formula, &mut known);
        self.impossible = known;
        is_impossible
    }

    /// Whether the formula fails wherever each form is in its `range`.
    fn is_false_in(
        &self,
        range: &impl Fn(Form) -> Range,
        formula: Formula,
        known: &mut FxHashMap<Formula, bool>,
    ) -> bool {
        if let Some(&is_false) = known.get(&formula) {
            return is_false;
        }
        let is_false = match self.system.node(formula) {
            Node::Within(form, wanted) => range(*form).meet(*wanted).is_empty(),
            Node::Differs(form, number) => range(*form).as_point() == Some(*number),
            Node::All(parts) => parts.iter().any(|&part| self.is_false_in(range, part, known)),
            Node::Any(parts) => parts.iter().all(|&part| self.is_false_in(range, part, known)),
        };
        known.insert(formula, is_false);
        is_false
    }

    fn restrict(&mut self, form: Form, wanted: Range) -> Option<()> {
        let before = self.range(form);
        let after = Some(before.meet(wanted)).filter(|range| !range.is_empty())?;
        self.changed |= after != before;
        self.forms.insert(form, after);
        let poly = self.system.form(form).clone();
        self.restrict_variables(&poly, after)?;
        let narrow = if after.as_point().is_some() { after } else { wanted };
        let range_of = |var| self.range_of(var);
        let by_residues = || self.is_thorough.then(|| split_by_residues(&poly, narrow, &range_of)).flatten();
        match split_by_gcd(&poly, narrow, &range_of).or_else(by_residues) {
            None => Some(()),
            Some(Split::Impossible) => None,
            Some(Split::Into(parts)) => parts.iter().try_for_each(|(part, range)| {
                let formula = self.system.within(part, *range);
                if self.is_thorough && !part.has_products() && !self.equations.contains(&formula) {
                    self.equations.push(formula);
                }
                self.assume(formula)
            }),
        }
    }

    fn restrict_variables(&mut self, poly: &Poly, wanted: Range) -> Option<()> {
        let terms = poly.terms();
        let ranges: Vec<Range> =
            terms.iter().map(|(m, c)| m.range(&|var| self.range_of(var)) * Range::point(*c)).collect();
        for (place, &(monomial, coefficient)) in terms.iter().enumerate() {
            let others = ranges.iter().enumerate().filter(|(other, _)| *other != place);
            let allowed = others.fold(wanted, |left, (_, &range)| left + -range).unscale(coefficient);
            if let Some(var) = monomial.as_var() {
                self.narrow(var, allowed)?;
            } else if allowed.low > 0 {
                self.restrict_factors(monomial.factors(), allowed)?;
            }
        }
        Some(())
    }

    /// In a positive product, a factor is positive and at most the product if the others are never negative.
    fn restrict_factors(&mut self, factors: &[Var], product: Range) -> Option<()> {
        if factors.iter().filter(|&&var| self.range_of(var).low < 0).count() <= 1 {
            factors.iter().try_for_each(|&var| self.narrow(var, Range::new(1, product.high)))?;
        }
        Some(())
    }

    fn narrow(&mut self, var: Var, allowed: Range) -> Option<()> {
        let before = self.range_of(var);
        let after = Some(before.meet(allowed)).filter(|range| !range.is_empty())?;
        if after != before {
            self.variables.insert(var, after);
            self.changed = true;
        }
        Some(())
    }
}
