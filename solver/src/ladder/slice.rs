//! Conditions that share no symbol are decided apart, which lets queries share the answers for their common parts.

use protocol::{SymbolId, Term, Terms};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Slicer {
    symbols: FxHashMap<Term, Vec<SymbolId>>,
}

impl Slicer {
    /// The conjuncts of the conditions, in connected and sorted groups; the smallest group is first.
    pub fn slices(&mut self, terms: &Terms, conditions: &[Term]) -> Vec<Vec<Term>> {
        let mut conjuncts: Vec<Term> = conditions.iter().flat_map(|&condition| terms.conjuncts(condition)).collect();
        conjuncts.sort_unstable();
        conjuncts.dedup();
        let mut parents: Vec<usize> = (0..conjuncts.len()).collect();
        let mut first_users: FxHashMap<SymbolId, usize> = FxHashMap::default();
        for (place, &conjunct) in conjuncts.iter().enumerate() {
            for &symbol in &*self.symbols.entry(conjunct).or_insert_with(|| terms.symbols_in([conjunct])) {
                let other = root(&mut parents, *first_users.entry(symbol).or_insert(place));
                parents[other] = place;
            }
        }
        let mut groups = vec![Vec::new(); conjuncts.len()];
        for (place, &conjunct) in conjuncts.iter().enumerate() {
            groups[root(&mut parents, place)].push(conjunct);
        }
        groups.retain(|group| !group.is_empty());
        groups.sort_by_key(Vec::len);
        groups
    }
}

fn root(parents: &mut [usize], mut place: usize) -> usize {
    while parents[place] != place {
        parents[place] = parents[parents[place]];
        place = parents[place];
    }
    place
}
