//! A linear problem: some formulas, with the definitions of their variables. Each product counts as a variable.

use super::backend::Assignment;
use super::system::{Form, Formula, Function, Meaning, Monomial, Node, Poly, Range, System, Var};
use jaminan::{Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// Variables beyond this many, the farthest from the conditions, keep only their ranges.
const MAX_DEFINED: usize = 1500;
/// Arguments of unknown functions are followed only while there are fewer variables than this.
const MAX_FOR_ARGUMENTS: usize = 500;
/// Bounds this large slow Z3 down and rarely matter, so they are left out until a model breaks one.
const HUGE: i128 = 1 << 29;

/// That a variable is the result of an unknown function.
pub struct Link {
    pub result: Var,
    pub function: Function,
    pub args: Vec<Poly>,
}

#[derive(Default)]
pub struct Problem {
    pub assertions: Vec<Formula>,
    pub bounds: Vec<(Monomial, Range)>,
    pub links: Vec<Link>,
    pub vars: Vec<Var>,
    pub products: Vec<Monomial>,
    /// The comparisons, each with a number at which it changes its truth.
    pub comparisons: Vec<(Form, i128)>,
    asserted: FxHashSet<Formula>,
    seen: FxHashSet<Formula>,
    monomials: FxHashSet<Monomial>,
    /// How many of `vars` have been defined.
    defined: usize,
    /// For each function, its one application so far; `None` once there are more.
    lone: FxHashMap<Function, Option<Link>>,
    waiting: VecDeque<Link>,
}

impl Problem {
    pub fn has(&self, monomial: Monomial) -> bool {
        self.monomials.contains(&monomial)
    }

    /// The variables whose meanings are part of the problem.
    pub fn defined(&self) -> &[Var] {
        &self.vars[..self.vars.len().min(MAX_DEFINED)]
    }

    pub fn has_bit_operations(&self, system: &System) -> bool {
        self.defined().iter().any(|&var| matches!(*system.variable(var).meaning, Meaning::Bitwise(..)))
    }

    pub fn assert(&mut self, system: &mut System, formula: Formula) {
        self.add(system, formula);
        loop {
            if let Some(&var) = self.defined().get(self.defined) {
                self.defined += 1;
                self.define(system, var);
            } else if let Some(link) = self.waiting.pop_front().filter(|_| self.vars.len() < MAX_FOR_ARGUMENTS) {
                link.args.iter().for_each(|arg| self.visit_poly(system, arg));
                self.links.push(link);
            } else {
                return;
            }
        }
    }

    /// Makes a variable part of the problem although no formula mentions it.
    pub fn include(&mut self, system: &mut System, var: Var) {
        self.visit_monomial(system, var.into());
        self.assert(system, Formula::TRUE);
    }

    /// Where the values give a function two results for equal arguments, the lemmas that it has one.
    pub fn congruences_against(&self, system: &mut System, values: &Assignment) -> Vec<Formula> {
        let (mut firsts, mut lemmas) = (FxHashMap::default(), Vec::new());
        for link in &self.links {
            let Some(args) = link.args.iter().map(|arg| values.of(arg)).collect::<Option<Vec<_>>>() else { continue };
            let first: &Link = firsts.entry((link.function, args)).or_insert(link);
            if values.get(first.result) != values.get(link.result) {
                let equal: Vec<Formula> =
                    std::iter::zip(&first.args, &link.args).map(|(a, b)| system.equal(a, b)).collect();
                let (premise, conclusion) =
                    (system.all(equal), system.equal(&first.result.into(), &link.result.into()));
                lemmas.push(system.implies([premise], conclusion));
            }
        }
        lemmas
    }

    fn add(&mut self, system: &System, formula: Formula) {
        if formula != Formula::TRUE && self.asserted.insert(formula) {
            self.assertions.push(formula);
            self.visit(system, formula);
        }
    }

    fn define(&mut self, system: &mut System, result: Var) {
        let definition = system.definition(result);
        self.add(system, definition);
        match &*system.meaning(result) {
            Meaning::Apply(function, args) if !args.is_empty() => {
                self.link(Link { result, function: *function, args: args.clone() });
            }
            Meaning::Bitwise(op, a, b) => {
                let function = Function::Op(*op, Type::I64, Type::I64);
                [a, b].into_iter().for_each(|operand| self.visit_poly(system, operand));
                self.link(Link { result, function, args: vec![a.clone(), b.clone()] });
            }
            Meaning::Power(exponent) => self.visit_poly(system, exponent),
            _ => {}
        }
    }

    /// The arguments of a function that is applied once do not matter, unless its true value can be computed.
    fn link(&mut self, link: Link) {
        use Op::{Popcount, ReverseBits, TrailingZeros};
        match self.lone.get_mut(&link.function) {
            Some(first) => self.waiting.extend(first.take().into_iter().chain([link])),
            None if matches!(link.function, Function::Op(Popcount | TrailingZeros | ReverseBits, ..)) => {
                self.waiting.push_back(link)
            }
            None => drop(self.lone.insert(link.function, Some(link))),
        }
    }

    fn visit(&mut self, system: &System, formula: Formula) {
        if !self.seen.insert(formula) {
            return;
        }
        let (form, threshold) = match system.node(formula) {
            Node::All(parts) | Node::Any(parts) => return parts.iter().for_each(|&part| self.visit(system, part)),
            Node::Within(form, range) => {
                (*form, if range.low.abs() < range.high.abs() { range.low } else { range.high })
            }
            Node::Differs(form, number) => (*form, *number),
        };
        self.comparisons.push((form, threshold));
        self.visit_poly(system, system.form(form));
    }

    fn visit_poly(&mut self, system: &System, poly: &Poly) {
        poly.monomials().for_each(|monomial| self.visit_monomial(system, monomial));
    }

    fn visit_monomial(&mut self, system: &System, monomial: Monomial) {
        if monomial == Monomial::ONE || !self.monomials.insert(monomial) {
            return;
        }
        let mut range = system.range(&monomial.into());
        match monomial.as_var() {
            Some(var) => self.vars.push(var),
            None => {
                self.products.push(monomial);
                monomial.factors().iter().for_each(|&var| self.visit_monomial(system, var.into()));
            }
        }
        if !monomial.as_var().is_some_and(|var| matches!(*system.variable(var).meaning, Meaning::Remainder(_))) {
            range.low = if range.low < -HUGE { Range::ALL.low } else { range.low };
            range.high = if range.high > HUGE { Range::ALL.high } else { range.high };
        }
        self.bounds.push((monomial, range));
    }
}
