//! From terms with C's types to polynomials over unbounded integers.
//!
//! Each term gets an *ideal* value, congruent to the machine's. Sums and products are ideal; an operation that looks at
//! the whole value (a comparison, a division, a widening) first *observes* it, as `wrap` describes.

mod condition;
mod operation;
mod wrap;

use super::system::{Formula, Function, Poly, Range, System, Var};
use jaminan::{Builtin, Op, Type};
use protocol::{Kind, Role, SymbolId, Term, Terms};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use wrap::{Reach, Value};

/// Narrower ranges for applications of symbols, which a query implies or a case of it assumes.
pub type Ranges = FxHashMap<Term, Range>;

/// Inputs that are multiples, each with of what. The variable of one stands for its quotient, so it gives no witness.
pub type Factors = FxHashMap<Term, i128>;

/// What it costs to encode one, in the ladder's units.
const WORK_FOR_A_TERM: u64 = 6;
/// After this many operations on floats, the operands of further ones are not encoded: no problem has room for them.
const MAX_OPENED: usize = 1000;

#[derive(Default)]
pub struct Encoder {
    pub system: System,
    /// The terms that are not interpreted, operands first.
    pub unknowns: Vec<(Term, Var)>,
    /// The inputs that are tested for being a power of two.
    pub tested_powers: Vec<Var>,
    ranges: Ranges,
    factors: Factors,
    values: FxHashMap<Term, Rc<Value>>,
    conditions: FxHashMap<Term, Formula>,
    by_thread_alone: FxHashMap<Term, bool>,
    opened: usize,
}

impl Encoder {
    pub fn assuming(ranges: Ranges) -> Encoder {
        Encoder { ranges, ..Encoder::default() }
    }

    pub fn with_factors(factors: Factors) -> Encoder {
        Encoder { factors, ..Encoder::default() }
    }

    /// What it has done, in the ladder's units.
    pub fn work(&self) -> u64 {
        WORK_FOR_A_TERM * (self.values.len() + self.conditions.len()) as u64
    }

    pub fn conjunction(&mut self, terms: &Terms, conditions: &[Term]) -> Formula {
        let parts: Vec<Formula> = conditions.iter().map(|&condition| self.condition(terms, condition)).collect();
        self.system.all(parts)
    }

    fn value(&mut self, terms: &Terms, term: Term) -> Rc<Value> {
        if let Some(known) = self.values.get(&term) {
            return known.clone();
        }
        let ty = terms.ty(term);
        let mut value = match terms.kind(term) {
            Kind::Const(bits) => Value::literal(ty, ty.number(*bits)),
            Kind::Apply(symbol, args) => self.symbol(terms, term, *symbol, args),
            Kind::Op(..) if ty == Type::Bool => {
                let condition = self.condition(terms, term);
                Value::tame(self.system.indicator(condition), Range::new(0, 1))
            }
            Kind::Op(op, operands) => self.operation(terms, term, *op, operands),
        };
        if !value.ideal.is_modest() {
            value.ideal = self.system.name(&value.ideal);
        }
        let value = Rc::new(value);
        self.values.insert(term, value.clone());
        value
    }

    fn symbol(&mut self, terms: &Terms, term: Term, id: SymbolId, args: &[Term]) -> Value {
        let symbol = terms.symbol(id);
        let ideal = self.unknown(terms, term, Function::Symbol(id), args);
        let range = Range::from(symbol.range);
        // What the host passes is a parameter, wherever the host got it from.
        if !(symbol.role.is_exact() || symbol.is_from_the_host()) || symbol.ty.is_float() {
            return Value::data(symbol.ty, ideal, range);
        }
        let by_thread = self.is_by_thread_alone(terms, term);
        Value::tame(ideal, if by_thread { range } else { Range::point(range.nearest_zero()) })
    }

    /// Whether the term is computed from `threadIdx` and constants only.
    fn is_by_thread_alone(&mut self, terms: &Terms, term: Term) -> bool {
        if let Some(&known) = self.by_thread_alone.get(&term) {
            return known;
        }
        let alone = match terms.kind(term) {
            Kind::Apply(id, _) => matches!(terms.symbol(*id).role, Role::Builtin(Builtin::ThreadIdx, _)),
            kind => kind.operands().iter().all(|&operand| self.is_by_thread_alone(terms, operand)),
        };
        self.by_thread_alone.insert(term, alone);
        alone
    }

    /// The term as an unknown function of its operands.
    fn unknown(&mut self, terms: &Terms, term: Term, function: Function, operands: &[Term]) -> Poly {
        if let Function::Op(op, ty, from) = function
            && (ty.is_float() || from.is_float())
        {
            self.opened += 1;
            if self.opened > MAX_OPENED {
                let key = if op == Op::Eq { [operands[0], operands[1]] } else { [term; 2] };
                let range = self.ranges.get(&term).copied().unwrap_or(terms.range(term).into());
                let var = self.system.apply(Function::Closed(op, key), Vec::new(), range, false, term);
                self.unknowns.push((term, var));
                return var.into();
            }
        }
        let args = operands.iter().map(|&operand| self.observed(terms, operand)).collect();
        let range = self.ranges.get(&term).copied().unwrap_or(terms.range(term).into());
        let shared = terms.head(term).is_none_or(|id| terms.symbol(id).side.is_none());
        let factor = self.factors.get(&term).copied().filter(|&factor| !range.unscale(factor).is_empty()).unwrap_or(1);
        let var = self.system.apply(function, args, range.unscale(factor), shared, term);
        self.unknowns.push((term, var));
        let known = self.system.variable(var).range.as_point().filter(|_| operands.is_empty());
        let quotient = known.map_or(var.into(), Poly::from);
        if factor == 1 { quotient } else { quotient.map(|coefficient| coefficient * factor) }
    }

    /// The number that the machine has for the term.
    pub fn observed(&mut self, terms: &Terms, term: Term) -> Poly {
        let value = self.value(terms, term);
        self.observe(terms.ty(term), &value)
    }

    /// A value with the term's bits: the ideal one where that is assumed to fit.
    fn bits(&mut self, terms: &Terms, term: Term) -> Poly {
        let value = self.value(terms, term);
        if value.reach == Reach::Tame { value.ideal.clone() } else { self.observe(terms.ty(term), &value) }
    }
}
