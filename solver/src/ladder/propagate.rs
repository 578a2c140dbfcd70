//! Refutation without Z3: bounds flow from the conditions that must hold to their variables and back.

use super::encode::Ranges;
use super::system::{Form, Formula, Node, Poly, Range, Split, System, Var, split_by_gcd};
use rustc_hash::{FxHashMap, FxHashSet};

/// Bounds can creep towards each other for ever, as in `x < y && y < z && z < x`.
const MAX_ROUNDS: usize = 5;

struct Propagation<'a> {
    system: &'a mut System,
    variables: FxHashMap<Var, Range>,
    forms: FxHashMap<Form, Range>,
    /// What was found false, and what was assumed, in this round.
    impossible: FxHashMap<Formula, bool>,
    assumed: FxHashSet<Formula>,
    changed: bool,
}

/// The ranges that the formula forces on applications of symbols; `None` if it cannot hold.
pub fn propagate(system: &mut System, formula: Formula) -> Option<Ranges> {
    let mut state = Propagation {
        system,
        variables: FxHashMap::default(),
        forms: FxHashMap::default(),
        impossible: FxHashMap::default(),
        assumed: FxHashSet::default(),
        changed: true,
    };
    for _ in 0..MAX_ROUNDS {
        if !std::mem::take(&mut state.changed) {
            break;
        }
        state.impossible.clear();
        state.assumed.clear();
        state.assume(formula)?;
    }
    let learnt = state.variables.iter().filter_map(|(&var, &range)| Some((state.system.variable(var).term?, range)));
    Some(learnt.collect())
}

impl Propagation<'_> {
    fn range_of(&self, var: Var) -> Range {
        self.variables.get(&var).copied().unwrap_or(self.system.variable(var).range)
    }

    fn range(&self, form: Form) -> Range {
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
        if let Some(&known) = self.impossible.get(&formula) {
            return known;
        }
        let impossible = match self.system.node(formula).clone() {
            Node::Within(form, wanted) => self.range(form).meet(wanted).is_empty(),
            Node::Differs(form, number) => self.range(form).as_point() == Some(number),
            Node::All(parts) => parts.iter().any(|&part| self.is_impossible(part)),
            Node::Any(parts) => parts.iter().all(|&part| self.is_impossible(part)),
        };
        self.impossible.insert(formula, impossible);
        impossible
    }

    fn restrict(&mut self, form: Form, wanted: Range) -> Option<()> {
        let before = self.range(form);
        let after = Some(before.meet(wanted)).filter(|range| !range.is_empty())?;
        self.changed |= after != before;
        self.forms.insert(form, after);
        let poly = self.system.form(form).clone();
        self.restrict_variables(&poly, after)?;
        let narrow = if after.as_point().is_some() { after } else { wanted };
        match split_by_gcd(&poly, narrow, &|var| self.range_of(var)) {
            None => Some(()),
            Some(Split::Impossible) => None,
            Some(Split::Into(parts)) => parts.iter().try_for_each(|(part, range)| {
                let formula = self.system.within(part, *range);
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
