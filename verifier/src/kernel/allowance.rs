//! What one kernel may spend, given how many its file has.
//!
//! Shares are fixed in advance, so that kernels can run side by side and still get the same answers on every run.

use jaminan::{Kernel, Program};

/// What the searches for preconditions of a file's kernels share, in the solver's units, and the limits on a share.
const SEARCH_FOR_A_FILE: u64 = 160_000_000;
const LEAST_SEARCH: u64 = 10_000_000;
pub(super) const MOST_SEARCH: u64 = 30_000_000;
/// The same for the proofs of templates' instances.
const PROOF_FOR_A_FILE: u64 = 400_000_000;
const LEAST_PROOF: u64 = 15_000_000;
/// A template with so many instances gets a precondition only if its trials are cheap.
const MANY_INSTANCES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Allowance {
    /// For one check of one launch; `None` for the solver's own limit.
    pub proof: Option<u64>,
    pub search: u64,
    /// Each trial costs about as much as a launch's failed proof, so no search follows one that cost more than this.
    pub dearest_to_search: u64,
    /// Another instance of the template was out of budget.
    pub is_past_proof: bool,
}

impl Allowance {
    pub fn of(program: &Program, kernel: &Kernel) -> Allowance {
        let instances = program.kernels.iter().filter(|other| other.instance.is_some()).count() as u64;
        let proof = kernel.instance.as_ref().map(|_| (PROOF_FOR_A_FILE / instances.max(1)).max(LEAST_PROOF));
        let search = (SEARCH_FOR_A_FILE / program.kernels.len().max(1) as u64).clamp(LEAST_SEARCH, MOST_SEARCH);
        let has_many = program.kernels.iter().filter(|other| other.span == kernel.span).count() >= MANY_INSTANCES;
        let dearest_to_search = if has_many { search / 2 } else { u64::MAX };
        Allowance { proof, search, dearest_to_search, is_past_proof: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_of(instances: usize) -> Allowance {
        let mut source = "template <int N> __global__ void k(int *a) { a[N]++; }".to_owned();
        source.extend((0..instances).map(|n| format!("\ntemplate __global__ void k<{n}>(int *);")));
        let program = frontend::parse_source("k.cu", &source, &Default::default()).unwrap();
        Allowance::of(&program, &program.kernels[0])
    }

    #[test]
    fn a_crowd_of_instances_shares_what_one_alone_would_get() {
        let (alone, crowded) = (first_of(1), first_of(40));
        assert_eq!((alone.proof, alone.search), (Some(PROOF_FOR_A_FILE), MOST_SEARCH));
        assert_eq!((crowded.proof, crowded.search), (Some(LEAST_PROOF), LEAST_SEARCH));
        assert!(crowded.dearest_to_search < alone.dearest_to_search);
    }
}
