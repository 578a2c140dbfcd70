//! Decides a problem by trying values, with exact products: lazy clause generation, on bounds.
//!
//! It finds small witnesses in a fraction of Z3's time, and refutes what is narrowly bounded. It cannot add up
//! inequalities, so what holds for sizes of every magnitude is left to Z3.

mod clauses;
mod network;
mod rules;
mod store;
#[cfg(test)]
mod tests;

use super::backend::Assignment;
use super::problem::Problem;
use super::system::{Form, Formula, INFINITY, Meaning, Monomial, Node, Poly, Range, System, Var};
use network::{Network, Progress};
use rules::{Rule, Sum};
use rustc_hash::FxHashMap;
use store::{Bound, Side};

/// So many of the network's steps take as long as one of Z3's units of work.
const STEPS_FOR_A_UNIT: u64 = 16;
/// Powers of two are exact up to this exponent.
const MAX_EXPONENT: i128 = 40;

pub enum Found {
    Values(Assignment),
    Refutation,
    Nothing,
}

/// A problem as a network. It follows the problem's assertions as they grow.
#[derive(Default)]
pub struct Explorer {
    network: Network,
    monomials: FxHashMap<Monomial, Side>,
    forms: FxHashMap<Form, Side>,
    /// Bounds that imply these formulas.
    gates: FxHashMap<Formula, Bound>,
    /// How many of the problem's assertions and defined variables are in the network.
    done: [usize; 2],
}

impl Explorer {
    /// In the ladder's units.
    pub fn work(&self) -> u64 {
        self.network.store.steps / STEPS_FOR_A_UNIT
    }

    /// Goes on from where it stopped, for so much more work.
    pub fn explore(&mut self, system: &mut System, problem: &Problem, work: u64) -> Found {
        self.catch_up(system, problem);
        let limit = self.network.store.steps + work * STEPS_FOR_A_UNIT;
        loop {
            match self.network.search(limit) {
                Progress::Refuted => return Found::Refutation,
                Progress::Open => return Found::Nothing,
                Progress::Solved => {}
            }
            let store = &self.network.store;
            let values = self.monomials.iter().map(|(&monomial, &side)| (monomial, store.low(side))).collect();
            let lemmas = problem.congruences_against(system, &values);
            if lemmas.is_empty() {
                return Found::Values(values);
            }
            self.network.store.steps += 16 * (self.monomials.len() + problem.links.len()) as u64;
            self.network.restart();
            // Results that differ make the arguments of further functions differ, which spares most lemmas.
            let wide = problem.links.iter().filter(|link| system.variable(link.result).range.high > 1 << 16);
            wide.zip(1..).for_each(|(link, value)| self.network.prefer(self.monomials[&link.result.into()], value));
            lemmas.into_iter().for_each(|lemma| self.require(system, None, lemma));
        }
    }

    fn catch_up(&mut self, system: &mut System, problem: &Problem) {
        let done = [problem.assertions.len(), problem.defined().len()];
        let [assertions, vars] = std::mem::replace(&mut self.done, done);
        if [assertions, vars] != done {
            self.network.restart();
        }
        problem.vars.iter().for_each(|&var| _ = self.monomial(system, var.into()));
        problem.assertions[assertions..].iter().for_each(|&formula| self.require(system, None, formula));
        problem.defined()[vars..].iter().for_each(|&var| self.define(system, var));
    }

    /// What the variable means beyond its linear definition.
    fn define(&mut self, system: &mut System, var: Var) {
        match &*system.meaning(var) {
            Meaning::Power(exponent) => {
                let range = system.range(exponent).meet(Range::new(0, MAX_EXPONENT));
                for number in range.low..=range.high {
                    let lemma = system.power_at(&var.into(), exponent, number);
                    self.require(system, None, lemma);
                }
            }
            Meaning::Bitwise(op, a, b) => {
                let sides = [&var.into(), a, b].map(|poly| self.poly(system, poly));
                self.network.rule(Rule::Bitwise(*op, sides));
            }
            Meaning::Quotient(division) if division.divisor.as_constant().is_none() => {
                let is_defined = system.positive(&division.divisor);
                let wish = self.gate(system, is_defined);
                self.network.wishes.push(wish);
            }
            Meaning::Apply(..) | Meaning::Choice(..) | Meaning::Quotient(_) | Meaning::Remainder(_) => {}
        }
    }

    /// That the formula holds, unless `escape` does.
    fn require(&mut self, system: &System, escape: Option<Bound>, formula: Formula) {
        match system.node(formula) {
            Node::All(parts) => parts.iter().for_each(|&part| self.require(system, escape, part)),
            Node::Within(form, range) => {
                for bound in self.bounds(system, *form, *range).into_iter().flatten() {
                    self.network.clause(escape.into_iter().chain([bound]).collect());
                }
            }
            Node::Any(_) | Node::Differs(..) => {
                let mut clause = Vec::from_iter(escape);
                self.alternatives(system, formula, &mut clause);
                self.network.clause(clause);
            }
        }
    }

    /// Adds bounds that each imply the formula, and of which one can hold whenever it does.
    fn alternatives(&mut self, system: &System, formula: Formula, clause: &mut Vec<Bound>) {
        match system.node(formula) {
            Node::Any(parts) => parts.iter().for_each(|&part| self.alternatives(system, part, clause)),
            Node::Differs(form, number) => {
                let side = self.form(system, *form);
                clause.extend([side.at_most(number - 1), side.at_least(number + 1)]);
            }
            Node::Within(form, range) => match self.bounds(system, *form, *range) {
                [Some(only), None] | [None, Some(only)] => clause.push(only),
                _ => clause.push(self.gate(system, formula)),
            },
            Node::All(_) => clause.push(self.gate(system, formula)),
        }
    }

    fn gate(&mut self, system: &System, formula: Formula) -> Bound {
        if let Some(&known) = self.gates.get(&formula) {
            return known;
        }
        let gate = self.network.unknown(Range::new(0, 1), 0.0).at_most(0);
        self.gates.insert(formula, gate);
        self.require(system, Some(!gate), formula);
        gate
    }

    /// Those that are not known already.
    fn bounds(&mut self, system: &System, form: Form, range: Range) -> [Option<Bound>; 2] {
        let side = self.form(system, form);
        let is_news = |bound: &Bound| bound.least > -INFINITY && !self.network.store.holds(*bound);
        [side.at_least(range.low), side.at_most(range.high)].map(|bound| Some(bound).filter(is_news))
    }

    fn form(&mut self, system: &System, form: Form) -> Side {
        if let Some(&known) = self.forms.get(&form) {
            return known;
        }
        let side = self.poly(system, system.form(form));
        self.forms.insert(form, side);
        side
    }

    fn poly(&mut self, system: &System, poly: &Poly) -> Side {
        if let [(monomial, 1)] = *poly.terms() {
            return self.monomial(system, monomial);
        }
        let total = self.network.unknown(system.range(poly), 0.01);
        let mut terms = vec![(-total, 1)];
        for &(monomial, coefficient) in poly.terms() {
            let side = self.monomial(system, monomial);
            terms.push((if coefficient < 0 { -side } else { side }, coefficient.abs()));
        }
        self.network.rule(Rule::Sum(Sum(terms.iter().map(|&(side, coefficient)| (-side, coefficient)).collect())));
        self.network.rule(Rule::Sum(Sum(terms)));
        total
    }

    fn monomial(&mut self, system: &System, monomial: Monomial) -> Side {
        if let Some(&known) = self.monomials.get(&monomial) {
            return known;
        }
        let urgency = monomial.as_var().map_or(0.1, |var| urgency(system, var));
        let side = self.network.unknown(system.range(&monomial.into()), urgency);
        self.monomials.insert(monomial, side);
        // Any factor will do, but one that leaves a known product passes on more.
        let splits = monomial.factors().iter().filter_map(|&var| Some((var, monomial.over(var.into())?)));
        let split = splits.max_by_key(|(_, rest)| self.monomials.contains_key(rest));
        if let Some((factor, rest)) = split.filter(|_| monomial.is_product()) {
            let [factor, rest] = [factor.into(), rest].map(|part| self.monomial(system, part));
            self.network.rule(Rule::Product([side, factor, rest]));
        }
        side
    }
}

/// Inputs get their values first, and the rest mostly follows.
fn urgency(system: &System, var: Var) -> f64 {
    let variable = system.variable(var);
    match &*variable.meaning {
        Meaning::Apply(_, args) if args.is_empty() && variable.shared => 0.9,
        Meaning::Apply(_, args) if args.is_empty() => 0.8,
        Meaning::Apply(..) => 0.5,
        _ => 0.2,
    }
}
