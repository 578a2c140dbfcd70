//! From Z3's models of the linear problem to one in which the products are right too.

use super::{Search, Step, WORK_FOR_A_CHECK};
use crate::ladder::attempt::Attempt;
use crate::ladder::backend::{Assignment, Check};
use crate::ladder::refine::Refinement;
use crate::ladder::system::Formula;
use crate::ladder::{Answer, GaveUp, Goal};

/// After this many relaxations, one by one, all the windows widen together.
const CAREFUL_RELAXATIONS: usize = 5;

impl Search<'_> {
    /// Takes a model, makes the problem exact around it, and looks there for a real one.
    pub(super) fn refine(&mut self, attempt: &mut Attempt, rounds: usize) -> Step {
        for _ in 0..rounds {
            let Some(values) = self.small_model(attempt, &[])? else { return Ok(Some(Answer::Unsat)) };
            let pins = match self.judge(attempt, &values) {
                Ok(answer) => return Ok(Some(answer)),
                Err(pins) => pins,
            };
            if !pins.is_empty()
                && let Some(values) = self.small_model(attempt, &pins)?
                && let Ok(answer) = self.judge(attempt, &values)
            {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    /// The answer that a model gives; or, having added lemmas against it, the pins under which the problem is exact.
    pub(super) fn judge(&mut self, attempt: &mut Attempt, values: &Assignment) -> Result<Answer, Vec<Formula>> {
        let witness = self.witness(&attempt.encoder);
        if let Some(model) = witness.model_for(self.goal, values) {
            return Ok(Answer::Sat(model));
        }
        let model = witness.best_effort(values);
        let refinement = Refinement::of(&mut attempt.encoder.system, &mut attempt.problem, values);
        if !refinement.wrong {
            return Ok(Answer::Unconfirmed(model));
        }
        if !refinement.wrong_arithmetic && !refinement.pins.is_empty() {
            self.fallback.get_or_insert(model);
        }
        attempt.assert(refinement.lemmas);
        Err(refinement.pins)
    }

    /// A model in which the pins hold, and as many wishes as can; `None` if there is no model with the pins.
    fn small_model(&mut self, attempt: &mut Attempt, pins: &[Formula]) -> Result<Option<Assignment>, GaveUp> {
        if attempt.wishes.is_none() {
            attempt.wishes =
                Some(if self.goal == Goal::Witness { attempt.make_wishes(self.terms) } else { Vec::new() });
        }
        let mut wishes = attempt.wishes.clone().unwrap_or_default();
        for round in 0.. {
            let mut assumptions: Vec<Formula> =
                wishes.iter().filter_map(|wish| wish.last()).chain(pins).copied().collect();
            assumptions.retain(|&formula| formula != Formula::TRUE);
            assumptions.sort_unstable();
            assumptions.dedup();
            let core = match self.check(attempt, &assumptions, WORK_FOR_A_CHECK)? {
                Check::Unsat(core) => core,
                Check::Sat(values) => {
                    attempt.wishes = if pins.is_empty() { Some(wishes) } else { attempt.wishes.take() };
                    return Ok(Some(values));
                }
            };
            let is_blamed = |wish: &Vec<Formula>| wish.last().is_some_and(|formula| core.contains(formula));
            // A wish is given up altogether only when no other can be weakened.
            let Some(most) = wishes.iter().filter(|wish| is_blamed(wish)).map(Vec::len).max() else { break };
            for wish in &mut wishes {
                if round >= CAREFUL_RELAXATIONS || (is_blamed(wish) && (wish.len() > 1 || most == 1)) {
                    wish.pop();
                }
            }
        }
        // A refutation is believed only from a check without assumptions.
        if pins.is_empty() && attempt.wishes.as_ref().is_some_and(|wishes| !wishes.is_empty()) {
            let check = self.check(attempt, &[], WORK_FOR_A_CHECK)?;
            return Ok(if let Check::Sat(values) = check { Some(values) } else { None });
        }
        Ok(None)
    }
}
