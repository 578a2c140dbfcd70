//! Path conditions, kept as lists so that what two paths share stays visible.

use crate::{Term, Terms};

/// A conjunction of distinct conditions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(Vec<Term>);

impl Path {
    pub fn conditions(&self) -> &[Term] {
        &self.0
    }

    pub fn term(&self, terms: &mut Terms) -> Term {
        terms.all(self.0.iter().copied())
    }

    /// The path on which `condition` holds too; `None` if it plainly cannot.
    pub fn and(&self, terms: &mut Terms, condition: Term) -> Option<Path> {
        let mut path = self.clone();
        for part in terms.conjuncts(condition) {
            if part == Term::FALSE || path.0.contains(&terms.not(part)) {
                return None;
            }
            if !path.0.contains(&part) {
                path.0.push(part);
            }
        }
        Some(path)
    }

    pub fn and_all(&self, terms: &mut Terms, conditions: &[Term]) -> Option<Path> {
        conditions.iter().try_fold(self.clone(), |path, &condition| path.and(terms, condition))
    }

    /// A path that no thread takes.
    pub fn never(&self) -> Path {
        Path([&self.0[..], &[Term::FALSE]].concat())
    }

    pub fn has(&self, condition: Term) -> bool {
        self.0.contains(&condition)
    }

    /// What this path adds to `base`.
    pub fn beyond(&self, terms: &mut Terms, base: &Path) -> Term {
        terms.all(self.0.iter().copied().filter(|condition| !base.0.contains(condition)))
    }

    /// The conditions that all the paths have.
    pub fn common(paths: &[&Path]) -> Path {
        let shared = |condition: &Term| paths[1..].iter().all(|path| path.0.contains(condition));
        Path(paths[0].0.iter().copied().filter(shared).collect())
    }

    /// The path of a thread that took any of these, of which there is at least one.
    pub fn join(terms: &mut Terms, paths: &[&Path]) -> Path {
        let common = Path::common(paths);
        let rests: Vec<Term> = paths.iter().map(|path| path.beyond(terms, &common)).collect();
        let any = terms.any(rests);
        common.and(terms, any).unwrap_or(common)
    }
}
