//! The steps that search, in the order of their cost, for one connected set of conditions.

mod models;

use super::attempt::Attempt;
use super::backend::{Assignment, Check};
use super::cases;
use super::descent::Descent;
use super::encode::{Encoder, Ranges};
use super::explore::Found;
use super::system::Formula;
use super::witness::Witness;
use super::{Answer, GaveUp, Goal, Session};
use protocol::{Model, Term, Terms};

const WORK_FOR_A_CHECK: u32 = 1_000_000;
/// For the first check, and for one on a query that can still be split into easier cases.
const WORK_FOR_A_SHORTCUT: u32 = 100_000;
/// For trying values: before Z3 is asked at all, before it is given dearer lemmas, and where no proof is in sight.
const WORK_FOR_A_GLANCE: u64 = 1_500;
const WORK_FOR_A_LOOK: u64 = 30_000;
const WORK_FOR_A_HUNT: u64 = 150_000;
/// In assertions. A larger problem gets no short check, or none of the dearer lemmas, which would hardly ever decide it.
const MOST_FOR_A_SHORTCUT: usize = 600;
const MOST_FOR_LEMMAS: usize = 1100;
/// From so many assertions on, even a short check costs as much as a search for values.
const LEAST_TO_SEARCH_FIRST: usize = 150;
const WORK_FOR_EASY_CASES: u64 = 400_000;
const MAX_CASES: i32 = 5000;

/// What a hard query was decided by.
#[derive(Clone, Copy, PartialEq)]
pub enum Habit {
    Explorer,
    Descent,
    LongCheck,
    Lemmas,
    Cases,
}

pub struct Search<'a> {
    session: &'a Session,
    terms: &'a Terms,
    conditions: &'a [Term],
    goal: Goal,
    /// The session's work at which it gives up.
    work_limit: u64,
    cases: i32,
    /// A model that is wrong only about bit operations, for when nothing better is found.
    fallback: Option<Model>,
    has_descended: bool,
}

/// `None` while the question is open.
type Step = Result<Option<Answer>, GaveUp>;

impl<'a> Search<'a> {
    pub fn run(session: &'a Session, terms: &'a Terms, conditions: &'a [Term], goal: Goal, ranges: Ranges) -> Answer {
        let mut search = Search {
            session,
            terms,
            conditions,
            goal,
            work_limit: session.ceiling.min(session.work() + session.work_for_a_query),
            cases: MAX_CASES,
            fallback: None,
            has_descended: false,
        };
        match search.climb(ranges, true) {
            Answer::Unknown(_) if session.is_late() => Answer::Unknown(GaveUp::Clock),
            Answer::Unknown(why) => search.fallback.map_or(Answer::Unknown(why), Answer::Unconfirmed),
            answer => answer,
        }
    }

    fn climb(&mut self, ranges: Ranges, is_whole: bool) -> Answer {
        self.cases -= 1;
        if self.cases < 0 || self.is_exhausted() {
            return Answer::Unknown(GaveUp::Budget);
        }
        let Some(mut attempt) = Attempt::new(self.terms, self.conditions, ranges, &self.session.own_work) else {
            return Answer::Unsat;
        };
        if let Some(answer) = self.explore(&mut attempt, WORK_FOR_A_GLANCE) {
            return answer;
        }
        if let Some(cases) = cases::of_geometric_input(self.terms, &attempt) {
            return self.split(&mut attempt, cases, is_whole);
        }
        attempt.linearise();
        let answer = self.steps(&mut attempt);
        self.session.charge(attempt.unpaid_work());
        if let Some(answer) = answer.or_else(|| self.descend(&attempt)) {
            return answer;
        }
        if is_whole && self.goal == Goal::Witness {
            for ranges in cases::of_fixed_sizes(&attempt) {
                if let Answer::Sat(model) = self.climb(ranges, false) {
                    return Answer::Sat(model);
                }
            }
        }
        Answer::Unknown(GaveUp::Budget)
    }

    fn explore(&mut self, attempt: &mut Attempt, work: u64) -> Option<Answer> {
        let explorer = attempt.explorer.as_mut().filter(|_| !self.is_exhausted())?;
        let (before, work) = (explorer.work(), work.min(self.session.work_for_a_query / 8));
        let found = explorer.explore(&mut attempt.encoder.system, &attempt.problem, work);
        self.session.charge(explorer.work() - before + attempt.unpaid_work());
        match found {
            Found::Nothing => None,
            Found::Refutation => Some(Answer::Unsat),
            Found::Values(values) => {
                let model = self.witness(&attempt.encoder).model_for(self.goal, &values);
                attempt.explorer.take_if(|_| model.is_none());
                model.map(Answer::Sat)
            }
        }
    }

    /// Once for a query.
    fn descend(&mut self, attempt: &Attempt) -> Option<Answer> {
        let is_promising = self.goal == Goal::Witness || self.session.habit.get() == Some(Habit::Descent);
        if !is_promising || std::mem::replace(&mut self.has_descended, true) {
            return None;
        }
        let witness = self.witness(&attempt.encoder);
        let mut descent = Descent::new(self.terms, self.conditions, &attempt.encoder);
        let model = descent.find(|values| witness.model_for(self.goal, values));
        self.session.charge(descent.work());
        self.session.habit.set(model.as_ref().map(|_| Habit::Descent).or(self.session.habit.get()));
        model.map(Answer::Sat)
    }

    /// One cheap check often saves trying the cases. It comes last if it did not for the latest query.
    fn split(&mut self, attempt: &mut Attempt, cases: Vec<Ranges>, is_whole: bool) -> Answer {
        let has_shortcut = is_whole && self.session.habit.get() != Some(Habit::Cases);
        let answer = has_shortcut.then(|| self.shortcut(attempt)).flatten().or_else(|| self.descend(attempt));
        if let Some(answer) = answer {
            return answer;
        }
        let before = self.session.work();
        let answer = self.each_case(cases);
        if !is_whole {
            return answer;
        }
        let was_easy = matches!(answer, Answer::Unsat) && self.session.work() - before < WORK_FOR_EASY_CASES;
        self.session.habit.set(if was_easy { Some(Habit::Cases) } else { None });
        if !has_shortcut && matches!(answer, Answer::Unknown(_)) {
            self.work_limit = self.session.ceiling.min(self.session.work() + u64::from(WORK_FOR_A_SHORTCUT));
            return self.shortcut(attempt).unwrap_or(answer);
        }
        answer
    }

    fn shortcut(&mut self, attempt: &mut Attempt) -> Option<Answer> {
        attempt.linearise();
        self.session.charge(attempt.unpaid_work());
        let Check::Sat(values) = self.short_check(attempt).ok()? else { return Some(Answer::Unsat) };
        if self.goal == Goal::Proof { self.judge(attempt, &values).ok() } else { None }
    }

    /// Z3 and the searches for values take turns.
    fn steps(&mut self, attempt: &mut Attempt) -> Option<Answer> {
        let habit = self.session.habit.get();
        let by_habit = match habit.filter(|_| attempt.size() >= LEAST_TO_SEARCH_FIRST) {
            Some(Habit::Explorer) => self.explore(attempt, WORK_FOR_A_LOOK),
            Some(Habit::Descent) => self.descend(attempt),
            _ => None,
        };
        if by_habit.is_some() {
            return by_habit;
        }
        let values = match self.short_check(attempt) {
            Ok(Check::Unsat(_)) => {
                self.session.habit.set(habit.filter(|&habit| matches!(habit, Habit::LongCheck | Habit::Lemmas)));
                return Some(Answer::Unsat);
            }
            Ok(Check::Sat(values)) => Some(values),
            Err(_) => None,
        };
        self.session.habit.set(None);
        let expects_proof = habit == Some(Habit::Lemmas) || habit == Some(Habit::LongCheck) && values.is_none();
        let may_lack_lemmas = self.goal == Goal::Proof && values.is_some();
        let work = if expects_proof || may_lack_lemmas { WORK_FOR_A_LOOK } else { WORK_FOR_A_HUNT };
        if let Some(answer) = self.explore(attempt, work) {
            self.session.habit.set(Some(Habit::Explorer));
            return Some(answer);
        }
        if !expects_proof && let Some(answer) = self.descend(attempt) {
            return Some(answer);
        }
        let answer = self.harder_steps(attempt, values, habit).ok().flatten();
        answer.or_else(|| self.explore(attempt, WORK_FOR_A_HUNT))
    }

    /// Proves harder, and then refines for as long as seems useful.
    fn harder_steps(&mut self, attempt: &mut Attempt, values: Option<Assignment>, habit: Option<Habit>) -> Step {
        let check = values.map_or_else(|| self.check(attempt, &[], WORK_FOR_A_CHECK), |it| Ok(Check::Sat(it)))?;
        let Check::Sat(values) = check else { return self.refuted_by(Habit::LongCheck) };
        if self.goal == Goal::Proof
            && let Ok(answer) = self.judge(attempt, &values)
        {
            return Ok(Some(answer));
        }
        if attempt.size() > MOST_FOR_LEMMAS {
            return Ok(None);
        }
        // The dearer lemmas make a witness harder to find.
        if self.goal == Goal::Witness
            && habit != Some(Habit::Lemmas)
            && let Ok(Some(answer)) = self.refine(attempt, 1)
        {
            return Ok(Some(answer));
        }
        if attempt.strengthen() && matches!(self.check(attempt, &[], WORK_FOR_A_CHECK)?, Check::Unsat(_)) {
            return self.refuted_by(Habit::Lemmas);
        }
        if let Some(answer) = self.descend(attempt) {
            return Ok(Some(answer));
        }
        self.refine(attempt, 4)
    }

    fn refuted_by(&self, habit: Habit) -> Step {
        self.session.habit.set(Some(habit));
        Ok(Some(Answer::Unsat))
    }

    fn each_case(&mut self, cases: Vec<Ranges>) -> Answer {
        let (mut worst, mut patience) = (Answer::Unsat, if self.goal == Goal::Witness { 4 } else { 1 });
        for ranges in cases {
            match self.climb(ranges, false) {
                Answer::Unsat => continue,
                Answer::Sat(model) => return Answer::Sat(model),
                answer if !matches!(worst, Answer::Unconfirmed(_)) => worst = answer,
                _ => {}
            }
            patience -= 1;
            if patience == 0 {
                break;
            }
        }
        worst
    }

    fn witness<'e>(&self, encoder: &'e Encoder) -> Witness<'e>
    where
        'a: 'e,
    {
        Witness { terms: self.terms, conditions: self.conditions, encoder, work: &self.session.own_work }
    }

    fn is_exhausted(&self) -> bool {
        self.session.work() > self.work_limit || self.session.is_late()
    }

    fn short_check(&mut self, attempt: &mut Attempt) -> Result<Check, GaveUp> {
        if attempt.size() > MOST_FOR_A_SHORTCUT {
            return Err(GaveUp::Budget);
        }
        self.check(attempt, &[], WORK_FOR_A_SHORTCUT)
    }

    fn check(&mut self, attempt: &mut Attempt, assumptions: &[Formula], limit: u32) -> Result<Check, GaveUp> {
        if attempt.problem.assertions.is_empty() && attempt.problem.vars.is_empty() {
            return Ok(Check::Sat(Assignment::default()));
        }
        if self.is_exhausted() {
            return Err(GaveUp::Budget);
        }
        let engine = self.session.engine();
        let limit = limit.min((self.session.work_for_a_query / 4) as u32);
        let result = attempt.translation.check(engine, &attempt.encoder.system, &attempt.problem, assumptions, limit);
        // An interrupted Z3 is not trusted.
        if self.session.is_late() { Err(GaveUp::Clock) } else { result }
    }
}
