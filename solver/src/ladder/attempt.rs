//! One query, or one case of it, in the forms that the steps of a search work on.

use super::backend::Translation;
use super::encode::{Encoder, Ranges};
use super::explore::Explorer;
use super::lemmas::Lemmas;
use super::problem::Problem;
use super::propagate::{Learnt, propagate_thoroughly};
use super::refine::linear_at;
use super::system::{Formula, Meaning, Range};
use protocol::{Term, Terms};
use std::cell::Cell;

/// What it costs to build one, in the ladder's units.
const WORK_FOR_A_FORMULA: u64 = 8;
/// How far from the value nearest to zero an input is looked for, in turn.
const WINDOWS: [(i128, i128); 4] = [(0, 2), (0, 64), (-64, 1 << 12), (-(1 << 20), 1 << 24)];

/// The conditions under some ranges, as a linear problem.
pub struct Attempt {
    pub encoder: Encoder,
    pub problem: Problem,
    pub ranges: Ranges,
    pub translation: Translation,
    /// `None` once it has found values that evaluation rejects.
    pub explorer: Option<Explorer>,
    query: Formula,
    /// How many comparisons the problem had before any lemma.
    comparisons: usize,
    /// How many formulas have been charged for.
    paid: usize,
    /// For each thing that a witness should have, the formulas that ask for it; the strictest is last.
    pub wishes: Option<Vec<Vec<Formula>>>,
}

impl Attempt {
    /// `None` if the conditions are refuted on the way. Adds to `work` what that costs.
    pub fn new(terms: &Terms, conditions: &[Term], mut ranges: Ranges, work: &Cell<u64>) -> Option<Attempt> {
        let mut may_repeat = true;
        let (mut encoder, query, equations) = loop {
            let mut encoder = Encoder::assuming(ranges.clone());
            let query = encoder.conjunction(terms, conditions);
            work.update(|work| work + encoder.work());
            let Learnt { ranges: learnt, equations } = propagate_thoroughly(&mut encoder.system, query, work)?;
            let range_of = |term: &Term| ranges.get(term).copied().unwrap_or(terms.range(*term).into());
            let matters =
                |(term, new): (&Term, &Range)| new.as_point().is_some() || (range_of(term).low < 0 && new.low >= 0);
            if !std::mem::take(&mut may_repeat) || !learnt.iter().any(matters) {
                break (encoder, query, equations);
            }
            ranges.extend(learnt);
        };
        let mut problem = Problem::default();
        problem.assert(&mut encoder.system, query);
        // A condition on an application may live on only in its range.
        for &(term, var) in &encoder.unknowns {
            if ranges.contains_key(&term) && !encoder.system.is_input(var) {
                problem.include(&mut encoder.system, var);
            }
        }
        let comparisons = problem.comparisons.len();
        equations.into_iter().for_each(|equation| problem.assert(&mut encoder.system, equation));
        let (translation, explorer) = (Translation::default(), Some(Explorer::default()));
        Some(Attempt { encoder, problem, ranges, translation, explorer, query, comparisons, paid: 0, wishes: None })
    }

    /// What its formulas have cost since the last call.
    pub fn unpaid_work(&mut self) -> u64 {
        let count = self.encoder.system.count();
        WORK_FOR_A_FORMULA * (count - std::mem::replace(&mut self.paid, count)) as u64
    }

    /// About how many assertions Z3 gets.
    pub fn size(&self) -> usize {
        self.problem.assertions.len() + self.problem.bounds.len()
    }

    /// Adds the lemmas that most of Z3's proofs need.
    pub fn linearise(&mut self) {
        let lemmas = Lemmas::new(&mut self.encoder.system, &self.problem).basic(self.query, self.comparisons);
        self.assert(lemmas);
    }

    /// Whether any of the lemmas was new.
    pub fn assert(&mut self, lemmas: Vec<Formula>) -> bool {
        let before = self.problem.assertions.len();
        lemmas.into_iter().for_each(|lemma| self.problem.assert(&mut self.encoder.system, lemma));
        self.problem.assertions.len() > before
    }

    /// Whether any of the dearer lemmas was new.
    pub fn strengthen(&mut self) -> bool {
        let lemmas = Lemmas::new(&mut self.encoder.system, &self.problem).thorough(self.query, self.comparisons);
        self.assert(lemmas)
    }

    /// Wishes for small inputs and no division by zero. Products become exact for the smallest sizes.
    pub fn make_wishes(&mut self, terms: &Terms) -> Vec<Vec<Formula>> {
        let (system, mut wishes) = (&mut self.encoder.system, Vec::new());
        for &var in &self.problem.vars {
            let variable = system.variable(var);
            let start = variable.range.nearest_zero();
            let windows: &[(i128, i128)] = match &*system.meaning(var) {
                Meaning::Apply(..) if variable.term.is_some_and(|term| terms.ty(term).is_float()) => &WINDOWS[1..2],
                Meaning::Apply(..) => &WINDOWS,
                Meaning::Quotient(division) => {
                    let by_zero = system.is(&division.divisor, 0);
                    wishes.push(vec![system.not(by_zero)]);
                    continue;
                }
                _ => continue,
            };
            let window = |&(low, high): &(i128, i128)| {
                if start < 0 { Range::new(start - high, start) } else { Range::new(start + low, start + high) }
            };
            wishes.push(windows.iter().rev().map(|bounds| system.within(&var.into(), window(bounds))).collect());
        }
        for wish in &mut wishes {
            wish.retain(|&formula| formula != Formula::TRUE && formula != Formula::FALSE);
            wish.dedup();
        }
        let starts: rustc_hash::FxHashMap<_, _> =
            self.problem.vars.iter().map(|&var| (var, system.variable(var).range.nearest_zero())).collect();
        let smallest = |var| (0..=2).map(|step| starts[&var] + step).collect();
        let lemmas = self.problem.products.iter().flat_map(|&product| linear_at(system, product, &smallest)).collect();
        self.assert(lemmas);
        wishes
    }
}
