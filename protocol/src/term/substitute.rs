//! Rebuilding terms with parts replaced.

use super::{Kind, SymbolId, Term, Terms};
use rustc_hash::FxHashMap;

/// Replaces terms by terms, and remembers what it has rebuilt.
#[derive(Clone, Debug)]
pub struct Substitution {
    rebuilt: FxHashMap<Term, Term>,
    /// No term older than every replaced one can contain one.
    oldest: Term,
}

impl Substitution {
    pub fn new(replacements: impl IntoIterator<Item = (Term, Term)>) -> Substitution {
        let rebuilt: FxHashMap<Term, Term> = replacements.into_iter().filter(|(from, to)| from != to).collect();
        Substitution { oldest: rebuilt.keys().copied().min().unwrap_or(Term(u32::MAX)), rebuilt }
    }

    pub fn apply(&mut self, terms: &mut Terms, term: Term) -> Term {
        terms.rebuild(term, self.oldest, &mut self.rebuilt, &mut |terms, symbol, args| terms.apply(symbol, args))
    }
}

impl Terms {
    pub fn replace(&mut self, term: Term, from: Term, to: Term) -> Term {
        Substitution::new([(from, to)]).apply(self, term)
    }

    /// Rebuilds a term, operands first, with `apply` in place of each application. `rebuilt` is a cache.
    pub fn map_symbols(
        &mut self,
        term: Term,
        rebuilt: &mut FxHashMap<Term, Term>,
        apply: &mut impl FnMut(&mut Terms, SymbolId, &[Term]) -> Term,
    ) -> Term {
        self.rebuild(term, Term::FALSE, rebuilt, apply)
    }

    fn rebuild(
        &mut self,
        term: Term,
        oldest: Term,
        rebuilt: &mut FxHashMap<Term, Term>,
        apply: &mut impl FnMut(&mut Terms, SymbolId, &[Term]) -> Term,
    ) -> Term {
        if term < oldest {
            return term;
        }
        if let Some(&known) = rebuilt.get(&term) {
            return known;
        }
        let kind = self.kind(term).clone();
        let operands: Vec<Term> =
            kind.operands().iter().map(|&old| self.rebuild(old, oldest, rebuilt, apply)).collect();
        let result = match kind {
            Kind::Apply(symbol, _) => apply(self, symbol, &operands),
            Kind::Op(op, old) if *old != *operands => self.op(self.ty(term), op, &operands),
            Kind::Op(..) | Kind::Const(_) => term,
        };
        rebuilt.insert(term, result);
        result
    }
}
