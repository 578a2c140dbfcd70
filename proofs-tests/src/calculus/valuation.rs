//! Values for a protocol's terms, in a logic of three values: `None` is "not known".

use jaminan::{Op, Type};
use protocol::{Kind, Symbol, SymbolId, Term, Terms, Variation};
use std::collections::BTreeMap;
use std::rc::Rc;

type Oracle<'a> = dyn Fn(&Symbol, &[u64]) -> Option<u64> + 'a;

#[derive(Clone)]
pub struct Valuation<'a> {
    terms: &'a Terms,
    oracle: Rc<Oracle<'a>>,
    /// What the oracle does not know, and a run has shown; the counters too.
    learnt: BTreeMap<(SymbolId, Vec<u64>), u64>,
    /// By term: its value, and the version of `learnt` that it was computed from.
    cache: Vec<(Option<u64>, u32)>,
    version: u32,
}

impl<'a> Valuation<'a> {
    pub fn new(terms: &'a Terms, oracle: impl Fn(&Symbol, &[u64]) -> Option<u64> + 'a) -> Valuation<'a> {
        let cache = vec![(None, 0); terms.count()];
        Valuation { terms, oracle: Rc::new(oracle), learnt: BTreeMap::new(), cache, version: 1 }
    }

    /// Takes over what another thread has learnt of the symbols that are said to be the same in every thread.
    pub fn share_with(&mut self, other: &Valuation) {
        fn is_uniform(terms: &Terms, id: SymbolId) -> bool {
            let symbol = terms.symbol(id);
            symbol.variation == Variation::Uniform && symbol.uses.iter().all(|&used| is_uniform(terms, used))
        }
        let shared = other.learnt.iter().filter(|((id, _), _)| is_uniform(self.terms, *id));
        self.learnt.extend(shared.map(|(key, value)| (key.clone(), *value)));
        self.version += 1;
    }

    pub(super) fn set_counter(&mut self, counter: Term, count: u64) {
        self.learnt.insert((self.terms.head(counter).expect("a counter is a variable"), Vec::new()), count);
        self.version += 1;
    }

    /// Whether the term can have this value. If it is a symbol that had none, it has from now on.
    pub(super) fn unify(&mut self, term: Term, value: u64) -> bool {
        if let Some(known) = self.value(term) {
            return known == value;
        }
        if let Kind::Apply(id, args) = self.terms.kind(term)
            && let Some(args) = self.values(args)
        {
            self.learnt.insert((*id, args), value);
            self.version += 1;
        }
        self.terms.range(term).contains(self.terms.ty(term).number(value))
    }

    pub(super) fn truth(&mut self, condition: Term) -> Option<bool> {
        self.value(condition).map(|value| value != 0)
    }

    pub(super) fn all(&mut self, conditions: &[Term]) -> Option<bool> {
        let mut truth = Some(true);
        for &condition in conditions {
            match self.truth(condition) {
                Some(false) => return Some(false),
                other => truth = truth.and(other),
            }
        }
        truth
    }

    pub(super) fn value(&mut self, term: Term) -> Option<u64> {
        if self.cache[term.index()].1 != self.version {
            self.cache[term.index()] = (self.compute(term), self.version);
        }
        self.cache[term.index()].0
    }

    fn values(&mut self, terms: &[Term]) -> Option<Vec<u64>> {
        terms.iter().map(|&term| self.value(term)).collect()
    }

    fn compute(&mut self, term: Term) -> Option<u64> {
        let (terms, ty) = (self.terms, self.terms.ty(term));
        match terms.kind(term) {
            Kind::Const(value) => Some(*value),
            Kind::Apply(id, args) => {
                let key = (*id, self.values(args)?);
                self.learnt.get(&key).copied().or_else(|| (self.oracle)(terms.symbol(*id), &key.1))
            }
            Kind::Op(Op::Select, operands) => {
                let arm = if self.truth(operands[0])? { operands[1] } else { operands[2] };
                self.value(arm)
            }
            Kind::Op(Op::And, operands) if ty == Type::Bool => self.all(operands).map(u64::from),
            Kind::Op(Op::Or, operands) if ty == Type::Bool => match [0, 1].map(|side| self.value(operands[side])) {
                [Some(1), _] | [_, Some(1)] => Some(1),
                [a, b] => a.and(b),
            },
            Kind::Op(op, operands) => op.apply(ty, terms.ty(operands[0]), &self.values(operands)?),
        }
    }
}
