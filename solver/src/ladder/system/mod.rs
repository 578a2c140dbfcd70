//! Conditions on polynomials over unbounded integers: the language between terms and Z3.
//!
//! Whatever is not a polynomial gets a variable with a [`Meaning`]. Every meaning is total: for any values of the older
//! variables it allows a value, and that value is in the variable's range. So defining a variable excludes nothing.

mod arithmetic;
mod bits;
mod formula;
mod poly;
mod range;

pub use bits::bitwise_value;
pub use formula::{Form, Formula, Node, Split, split_by_gcd, split_by_residues};
pub use poly::{Monomial, Poly, Var};
pub use range::{INFINITY, LIMIT, Range};

use jaminan::{Op, Type};
use protocol::{SymbolId, Term};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Symbol(SymbolId),
    /// An operation that is not interpreted, with the types of its result and of its first operand.
    Op(Op, Type, Type),
    /// Such an operation on operands that are not looked into, by two terms that tell it from others.
    Closed(Op, [Term; 2]),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Division {
    pub dividend: Poly,
    pub divisor: Poly,
    /// Whether it rounds towards zero. If not it rounds down, and the divisor is never negative.
    pub truncates: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// With no arguments, an input.
    Apply(Function, Vec<Poly>),
    /// The first polynomial if the condition holds, else the second.
    Choice(Formula, Poly, Poly),
    /// Its remainder is the next variable. By zero, the quotient is arbitrary and the remainder is the dividend.
    Quotient(Division),
    Remainder(Var),
    /// Two to this power; 0 for a negative one.
    Power(Poly),
    /// `And`, `Or` or `Xor`, in two's complement of unbounded width.
    Bitwise(Op, Poly, Poly),
}

pub struct Variable {
    pub meaning: Rc<Meaning>,
    pub range: Range,
    /// Whether it is a size: one value for both threads.
    pub shared: bool,
    /// For an application, the first term that it stood for.
    pub term: Option<Term>,
}

pub struct System {
    variables: Vec<Variable>,
    known_variables: FxHashMap<Rc<Meaning>, Var>,
    forms: Vec<(Rc<Poly>, Range)>,
    known_forms: FxHashMap<Rc<Poly>, Form>,
    nodes: Vec<Node>,
    known_nodes: FxHashMap<Node, Formula>,
    negations: FxHashMap<Formula, Formula>,
    /// The variables that are 1 where an unsigned 32-bit value wraps below zero, with its ideal value.
    borrows: FxHashMap<Var, Poly>,
    /// The values, other than sizes, that were multiplied by themselves, give or take constants.
    pub squared: Vec<Poly>,
}

impl Default for System {
    fn default() -> System {
        System {
            variables: Vec::new(),
            known_variables: FxHashMap::default(),
            forms: Vec::new(),
            known_forms: FxHashMap::default(),
            nodes: vec![Node::Any(Rc::new([])), Node::All(Rc::new([]))],
            known_nodes: FxHashMap::default(),
            negations: FxHashMap::default(),
            borrows: FxHashMap::default(),
            squared: Vec::new(),
        }
    }
}

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The remainder that belongs to a quotient.
    pub fn remainder(self) -> Var {
        Var(self.0 + 1)
    }
}

impl System {
    pub fn variable(&self, var: Var) -> &Variable {
        &self.variables[var.index()]
    }

    pub fn meaning(&self, var: Var) -> Rc<Meaning> {
        self.variable(var).meaning.clone()
    }

    /// How many formulas have been built.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn range(&self, poly: &Poly) -> Range {
        poly.range(&|var| self.variable(var).range)
    }

    pub fn is_shared(&self, poly: &Poly) -> bool {
        poly.vars().all(|var| self.variable(var).shared)
    }

    /// Whether the variable is a symbol without arguments.
    pub fn is_input(&self, var: Var) -> bool {
        matches!(&*self.variable(var).meaning, Meaning::Apply(_, args) if args.is_empty())
    }

    /// The variable for an application, which `term` is.
    pub fn apply(&mut self, function: Function, args: Vec<Poly>, range: Range, shared: bool, term: Term) -> Var {
        let shared = shared && args.iter().all(|arg| self.is_shared(arg));
        let var = self.define(Meaning::Apply(function, args), range, shared);
        self.variables[var.index()].term.get_or_insert(term);
        var
    }

    fn define(&mut self, meaning: Meaning, range: Range, shared: bool) -> Var {
        if let Some(&known) = self.known_variables.get(&meaning) {
            return known;
        }
        let (var, meaning) = (Var(self.variables.len() as u32), Rc::new(meaning));
        self.known_variables.insert(meaning.clone(), var);
        self.variables.push(Variable { meaning, range, shared, term: None });
        var
    }

    /// What linear arithmetic can say about a variable, apart from its range and the products in it.
    pub fn definition(&mut self, var: Var) -> Formula {
        let own = Poly::from(var);
        match &*self.meaning(var) {
            Meaning::Apply(..) => Formula::TRUE,
            Meaning::Choice(condition, then, otherwise) => {
                let (then, otherwise) = (self.equal(&own, then), self.equal(&own, otherwise));
                self.either(*condition, then, otherwise)
            }
            Meaning::Quotient(division) => self.division_facts(var, division),
            Meaning::Remainder(quotient) => self.definition(*quotient),
            Meaning::Power(exponent) => self.power_facts(&own, exponent),
            Meaning::Bitwise(op, a, b) => self.bitwise_facts(*op, &own, a, b),
        }
    }
}
