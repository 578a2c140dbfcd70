//! Hash-consed terms with C's types. Equal terms have equal handles, and an operand is older than its term.
//!
//! The only way to build a term is a constructor that simplifies. A fold keeps the machine value wherever signed
//! arithmetic does not overflow. There are no pointers: an address is an array and an `i64` offset.

mod eval;
mod interval;
mod logic;
pub mod poly;
mod simplify;
mod substitute;
mod symbol;

pub use eval::{Evaluator, Model};
pub use interval::Interval;
pub use substitute::Substitution;
pub use symbol::{Role, Side, Symbol, SymbolId, Variation};

use jaminan::{Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A canonical value.
    Const(u64),
    /// An unknown function of the arguments; with none, a variable.
    Apply(SymbolId, Arc<[Term]>),
    /// Never `Convert` to `bool`, nor `Not` of an integer comparison, `And` or `Or` on `bool`. `x - c` is `x + -c`,
    /// also on unsigned types, and a constant operand of a commutative operation comes second.
    Op(Op, Arc<[Term]>),
}

#[derive(Clone, Debug)]
struct Node {
    ty: Type,
    kind: Kind,
    /// On signed types, of the value that unbounded arithmetic would give.
    bounds: Interval,
}

#[derive(Clone, Debug)]
pub struct Terms {
    nodes: Vec<Node>,
    known: FxHashMap<(Type, Kind), Term>,
    negations: FxHashMap<Term, Term>,
    symbols: Vec<Symbol>,
}

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn from_index(index: usize) -> Term {
        Term(index as u32)
    }
}

impl Kind {
    pub fn operands(&self) -> &[Term] {
        match self {
            Kind::Const(_) => &[],
            Kind::Apply(_, operands) | Kind::Op(_, operands) => operands,
        }
    }
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms =
            Terms { nodes: Vec::new(), known: FxHashMap::default(), negations: FxHashMap::default(), symbols: vec![] };
        terms.constant(Type::Bool, 0);
        terms.constant(Type::Bool, 1);
        terms
    }
}

impl Terms {
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Oldest first.
    pub fn all_terms(&self) -> impl Iterator<Item = Term> + use<> {
        (0..self.nodes.len() as u32).map(Term)
    }

    pub fn ty(&self, term: Term) -> Type {
        self.nodes[term.index()].ty
    }

    pub fn kind(&self, term: Term) -> &Kind {
        &self.nodes[term.index()].kind
    }

    /// Holds every value that the term can have.
    pub fn range(&self, term: Term) -> Interval {
        let node = &self.nodes[term.index()];
        node.bounds.clamp(Interval::of(node.ty))
    }

    /// The value of a constant that is not a float.
    pub fn number(&self, term: Term) -> Option<i128> {
        match self.nodes[term.index()] {
            Node { ty, kind: Kind::Const(value), .. } if !ty.is_float() => Some(ty.number(value)),
            _ => None,
        }
    }

    /// The operands, if the term is this operation.
    pub fn as_op<const N: usize>(&self, term: Term, wanted: Op) -> Option<[Term; N]> {
        match self.kind(term) {
            Kind::Op(op, operands) if *op == wanted => operands[..].try_into().ok(),
            _ => None,
        }
    }

    /// The symbol, if the term applies one.
    pub fn head(&self, term: Term) -> Option<SymbolId> {
        match self.kind(term) {
            Kind::Apply(symbol, _) => Some(*symbol),
            _ => None,
        }
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.index()]
    }

    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter().enumerate().map(|(index, symbol)| (SymbolId(index as u32), symbol))
    }

    /// Symbols are told apart by their ids, not their names. Those that it `uses` are declared already.
    pub fn declare(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// Declares a symbol and applies it to nothing.
    pub fn variable(&mut self, symbol: Symbol) -> Term {
        let id = self.declare(symbol);
        self.apply(id, &[])
    }

    pub fn apply(&mut self, id: SymbolId, args: &[Term]) -> Term {
        let Symbol { ty, range, .. } = *self.symbol(id);
        self.intern(ty, Kind::Apply(id, args.into()), range)
    }

    pub fn constant(&mut self, ty: Type, value: u64) -> Term {
        self.intern(ty, Kind::Const(value), Interval::point(ty.number(value)))
    }

    /// An integer constant, wrapped to its type.
    pub fn int(&mut self, ty: Type, number: i128) -> Term {
        self.constant(ty, ty.wrap(number as u64))
    }

    /// Every distinct term inside `roots`, operands first.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut waiting: Vec<Term> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(term) = waiting.pop() {
            if seen.insert(term) {
                found.push(term);
                waiting.extend(self.kind(term).operands());
            }
        }
        found.sort_unstable();
        found
    }

    /// The symbols applied inside `roots`, in order of declaration.
    pub fn symbols_in(&self, roots: impl IntoIterator<Item = Term>) -> Vec<SymbolId> {
        let mut symbols: Vec<SymbolId> = self.subterms(roots).into_iter().filter_map(|term| self.head(term)).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    fn intern(&mut self, ty: Type, kind: Kind, bounds: Interval) -> Term {
        debug_assert!(ty != Type::Ptr, "an address is an array and an offset");
        let next = Term(self.nodes.len() as u32);
        let term = *self.known.entry((ty, kind.clone())).or_insert(next);
        if term == next {
            self.nodes.push(Node { ty, kind, bounds });
        }
        term
    }
}
