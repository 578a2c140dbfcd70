//! Disjunctions of bounds. Each is looked at only when one of its first two fails.

use super::store::{Bound, Clash, Reason, Side, Store};

#[derive(Default)]
pub struct Clauses {
    bounds: Vec<Bound>,
    /// Where each clause starts among the bounds, and where it ends.
    extents: Vec<(u32, u32)>,
    /// By side: the lower bounds at which a clause must be looked at.
    watches: Vec<Vec<(i128, u32)>>,
}

impl Clauses {
    pub fn add_unknown(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
    }

    /// No side may occur twice. The first two bounds must be the last to have failed, if any has.
    pub fn add(&mut self, clause: &[Bound]) -> Reason {
        let (id, start) = (self.extents.len() as u32, self.bounds.len() as u32);
        self.bounds.extend_from_slice(clause);
        self.extents.push((start, self.bounds.len() as u32));
        if let [first, second, ..] = *clause {
            [!first, !second].into_iter().for_each(|denial| self.watches[denial.side.index()].push((denial.least, id)));
        }
        Reason::Clause(id)
    }

    pub fn get(&self, id: u32) -> &[Bound] {
        let (start, end) = self.extents[id as usize];
        &self.bounds[start as usize..end as usize]
    }

    /// Draws the consequences of the side's new lower bound.
    pub fn notice(&mut self, side: Side, store: &mut Store) -> Result<(), Clash> {
        let mut position = 0;
        while let Some(&(threshold, id)) = self.watches[side.index()].get(position) {
            position += 1;
            store.steps += 1;
            if store.low(side) < threshold {
                continue;
            }
            let (start, end) = self.extents[id as usize];
            let clause = &mut self.bounds[start as usize..end as usize];
            if clause[0].side == -side {
                clause.swap(0, 1);
            }
            if store.holds(clause[0]) {
                continue;
            }
            store.steps += clause.len() as u64 / 2;
            match (2..clause.len()).find(|&other| !store.fails(clause[other])) {
                None => store.imply(clause[0], Reason::Clause(id))?,
                Some(other) => {
                    clause.swap(1, other);
                    position -= 1;
                    self.watches[side.index()].swap_remove(position);
                    let denial = !clause[1];
                    self.watches[denial.side.index()].push((denial.least, id));
                }
            }
        }
        Ok(())
    }
}
