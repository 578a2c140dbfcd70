//! Unique names for arrays and symbols: as in the source, where the syntax allows.

use crate::syntax::lexer::{TYPE_WORDS, is_word_part};
use crate::syntax::outline::{launch_symbol, launch_variable};
use crate::syntax::typing::Function;
use crate::{Protocol, Role, SymbolId, Term};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

pub(super) struct Names {
    pub(super) arrays: Vec<String>,
    /// In the order of [`Protocol::params`].
    pub(super) params: Vec<String>,
    /// Only those that the protocol uses.
    pub(super) symbols: BTreeMap<SymbolId, String>,
    /// The symbols that a `param` or a `launch` declares.
    pub(super) implied: FxHashSet<SymbolId>,
    values: Namespace,
}

#[derive(Default)]
struct Namespace {
    taken: FxHashSet<String>,
    last_suffix: FxHashMap<String, u32>,
}

impl Names {
    pub(super) fn new(protocol: &Protocol, roots: &[Term]) -> Names {
        let terms = &protocol.terms;
        let (mut arrays, mut values) = (Namespace::default(), Namespace::default());
        let arrays = protocol.arrays.iter().map(|array| arrays.claim(&array.name, is_dotted)).collect();
        let params: Vec<String> = protocol.params.iter().map(|param| values.claim(&param.name, is_path)).collect();
        let mut symbols = BTreeMap::new();
        for (param, name) in protocol.params.iter().zip(&params) {
            let is_own = |&id: &SymbolId| {
                let symbol = terms.symbol(id);
                symbol.role == Role::Param && symbol.name == param.name && symbol.uses.is_empty()
            };
            if let Some(id) = terms.head(param.value).filter(is_own) {
                symbols.entry(id).or_insert(name.clone());
            }
        }
        let mut waiting = terms.symbols_in(roots.iter().copied());
        for &id in &waiting {
            let symbol = terms.symbol(id);
            if let Role::Builtin(builtin, axis) = symbol.role
                && terms.head(protocol.launch.get(builtin, axis)) == Some(id)
                && *symbol == launch_symbol(builtin, axis, symbol.range.low, symbol.range.high)
            {
                symbols.insert(id, builtin.path(axis));
            }
        }
        let implied = symbols.keys().copied().collect();
        waiting.reverse();
        while let Some(id) = waiting.pop() {
            symbols.entry(id).or_insert_with(|| {
                waiting.extend(&terms.symbol(id).uses);
                values.claim(&terms.symbol(id).name, |name| is_word(name) && Function::named(name).is_none())
            });
        }
        Names { arrays, params, symbols, implied, values }
    }

    pub(super) fn temporary(&mut self) -> String {
        self.values.numbered("t")
    }
}

impl Namespace {
    fn claim(&mut self, wish: &str, is_allowed: fn(&str) -> bool) -> String {
        if is_allowed(wish) && self.taken.insert(wish.into()) {
            return wish.into();
        }
        let words: Vec<&str> = wish.split(|c| !is_word_part(c)).filter(|word| !word.is_empty()).take(3).collect();
        let stem = words.join("_");
        self.numbered(&if stem.starts_with(char::is_alphabetic) { stem + "_" } else { format!("v{stem}_") })
    }

    fn numbered(&mut self, stem: &str) -> String {
        let suffix = self.last_suffix.entry(stem.into()).or_default();
        loop {
            *suffix += 1;
            let name = format!("{stem}{suffix}");
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

pub(super) fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(is_word_part)
        && !TYPE_WORDS.contains(&name)
        && name.parse::<bool>().is_err()
}

fn is_dotted(name: &str) -> bool {
    name.split('.').all(is_word)
}

fn is_path(name: &str) -> bool {
    let is_index = |index: &str| {
        index.strip_suffix(']').is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_digit()) && !digits.is_empty())
    };
    let is_segment = |segment: &str| {
        let mut pieces = segment.split('[');
        pieces.next().is_some_and(is_word) && pieces.all(is_index)
    };
    launch_variable(name).is_none() && name.split('.').all(is_segment)
}
