//! Runs a property on seeded cases, and counts what they exercised.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

/// The situations that one case met.
#[derive(Default)]
pub struct Coverage(BTreeSet<String>);

impl Coverage {
    pub fn note(&mut self, situation: &str, is_met: bool) {
        self.0.extend(is_met.then(|| situation.to_owned()));
    }
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Panics with a shrunk case if the property fails, or if a situation is met in less than its percentage of the cases.
/// `PROOFS_SCALE` multiplies the number of cases, and `PROOFS_SEED` chooses others.
pub fn for_all<S: Strategy>(
    cases: u32,
    strategy: S,
    percentages: &[(&str, u32)],
    property: impl Fn(S::Value, &mut Coverage) -> TestCaseResult,
) {
    let cases = (f64::from(cases) * setting("PROOFS_SCALE", 1.0)) as u32;
    let config = Config { cases, failure_persistence: None, ..Config::default() };
    let seed = setting("PROOFS_SEED", 0u64).to_le_bytes().repeat(4);
    let counts = RefCell::new(BTreeMap::<String, u32>::new());
    let outcome =
        TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &seed)).run(&strategy, |case| {
            let mut coverage = Coverage::default();
            property(case, &mut coverage)?;
            coverage.0.into_iter().for_each(|situation| *counts.borrow_mut().entry(situation).or_default() += 1);
            Ok(())
        });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    let counts = counts.into_inner();
    println!("of {cases} cases: {counts:?}");
    for &(situation, percentage) in percentages {
        let count = counts.get(situation).copied().unwrap_or(0);
        assert!(count * 100 >= cases * percentage, "only {count} of {cases} cases cover: {situation}");
    }
}
