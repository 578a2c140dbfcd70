//! What a value that a loop changes is computed from.
//!
//! A tile's hundreds of accumulators each lead through most of the body's terms, so the walks use tables, not hashes.

use super::carried::Recurrence;
use crate::{Kind, SymbolId, Term, Terms};
use rustc_hash::FxHashMap;

pub(super) struct Inputs {
    /// No older term changes.
    counter: Term,
    /// From the counter on, whether each term holds it or a placeholder.
    changes: Vec<bool>,
    /// For the same terms, the last walk that came by.
    visits: Vec<u32>,
    walks: u32,
    /// For each placeholder, its first value and its next.
    sources: FxHashMap<Term, [Term; 2]>,
}

impl Inputs {
    pub fn new(terms: &Terms, counter: Term, open: &[Recurrence]) -> Inputs {
        let mut changes = vec![false; terms.count() - counter.index()];
        for variable in open.iter().map(|recurrence| recurrence.current).chain([counter]) {
            changes[variable.index() - counter.index()] = true;
        }
        for at in 0..changes.len() {
            let mut operands = terms.kind(Term::from_index(counter.index() + at)).operands().iter();
            changes[at] |= operands.any(|&operand| operand >= counter && changes[operand.index() - counter.index()]);
        }
        let sources = open.iter().map(|&Recurrence { current, first, next }| (current, [first, next])).collect();
        Inputs { counter, visits: vec![0; changes.len()], changes, walks: 0, sources }
    }

    /// In any iteration, and apart from the counter: the largest terms that the loop does not change, and the symbols
    /// that it applies to changing arguments.
    pub fn of(&mut self, terms: &Terms, root: Term) -> (Vec<Term>, Vec<SymbolId>) {
        self.walks += 1;
        let (mut invariants, mut uses, mut waiting) = (Vec::new(), Vec::new(), vec![root]);
        while let Some(term) = waiting.pop() {
            let at = term.index().checked_sub(self.counter.index());
            if at.is_some_and(|at| std::mem::replace(&mut self.visits[at], self.walks) == self.walks) {
                continue;
            }
            match terms.kind(term) {
                Kind::Const(_) => {}
                _ if at.is_none_or(|at| !self.changes[at]) => invariants.push(term),
                Kind::Op(_, operands) => waiting.extend_from_slice(operands),
                Kind::Apply(_, args) if args.is_empty() => {
                    waiting.extend(self.sources.get(&term).into_iter().flatten())
                }
                Kind::Apply(symbol, args) => {
                    uses.push(*symbol);
                    waiting.extend_from_slice(args);
                }
            }
        }
        (distinct(invariants), distinct(uses))
    }
}

fn distinct<T: Ord>(mut all: Vec<T>) -> Vec<T> {
    all.sort_unstable();
    all.dedup();
    all
}
