//! The solver's answers about small but costly protocols, which a header's kernels pose again in every file.
//!
//! The key is all that the solver reads, down to the order of the terms, and the answer includes the work that it took.
//! So a report is the same whichever files its worker has seen before.

use protocol::{Protocol, Terms};
use solver::{Findings, Questions};
use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::sync::{Mutex, PoisonError};

/// Of a protocol, which has to be printed for its key, and once the solver has added its own.
const MAX_TERMS: usize = 2_000;
const MAX_TERMS_SOLVED: usize = 10_000;
/// Less is soon done again.
const LEAST_WORK: u64 = 500_000;
const MAX_ANSWERS: usize = 128;

static ANSWERS: Mutex<BTreeMap<[u8; 32], (Terms, Findings)>> = Mutex::new(BTreeMap::new());

pub(super) struct Key([u8; 32]);

impl Key {
    pub fn of(protocol: &Protocol, questions: &Questions) -> Option<Key> {
        let Protocol {
            name: _,
            files: _,
            assumptions: _,
            has_paired_barriers: _,
            span,
            terms,
            arrays,
            launch,
            params,
            preconditions,
            contents,
            doubts,
            body,
        } = protocol;
        if terms.count() > MAX_TERMS {
            return None;
        }
        let mut hasher = BufWriter::new(blake3::Hasher::new());
        write!(hasher, "{:?}", (span, terms, arrays, launch, params, preconditions, contents, doubts, body, questions))
            .ok()?;
        Some(Key(hasher.into_inner().ok()?.finalize().into()))
    }

    /// The findings, with the terms that they refer to.
    pub fn recall(&self) -> Option<(Terms, Findings)> {
        ANSWERS.lock().unwrap_or_else(PoisonError::into_inner).get(&self.0).cloned()
    }

    /// Only for findings that the clock did not cut short.
    pub fn remember(self, terms: &Terms, findings: &Findings) {
        if findings.work >= LEAST_WORK && terms.count() <= MAX_TERMS_SOLVED {
            let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
            if answers.len() == MAX_ANSWERS {
                answers.clear();
            }
            answers.insert(self.0, (terms.clone(), findings.clone()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;

    fn key(source: &str, questions: &Questions) -> [u8; 32] {
        let program = frontend::parse_source("k.cu", source, &Default::default()).unwrap();
        let protocols = crate::kernel::protocols(&program, &program.kernels[0], &Options::default()).unwrap();
        Key::of(&protocols[0], questions).unwrap().0
    }

    #[test]
    fn only_the_same_question_about_the_same_protocol_has_the_same_key() {
        let (source, usual) = ("__global__ void k(int *a) { a[threadIdx.x / 1] = 1; }", Questions::default());
        assert_eq!(key(source, &usual), key(source, &usual));
        assert_ne!(key(source, &usual), key(&source.replace("/ 1", "/ 2"), &usual));
        assert_ne!(key(source, &usual), key(source, &Questions { ceiling: Some(1), ..Questions::default() }));
    }
}
