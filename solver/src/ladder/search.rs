//! The steps that need Z3, for one connected set of conditions.

use super::backend::{Assignment, Check, Engine, Translation};
use super::cases;
use super::descent::Descent;
use super::encode::{Encoder, Ranges};
use super::lemmas::Lemmas;
use super::problem::Problem;
use super::propagate::propagate;
use super::refine::{Refinement, linear_at};
use super::system::{Formula, Meaning, Range};
use super::witness::Witness;
use super::{Answer, GaveUp, Goal, Session};
use protocol::{Model, Term, Terms};

const WORK_FOR_A_CHECK: u32 = 1_000_000;
/// For a check on a query that can still be split into easier cases.
const WORK_FOR_A_SHORTCUT: u32 = 100_000;
const MAX_CASES: i32 = 5000;
/// How far from the value nearest to zero an input is looked for, in turn.
const WINDOWS: [(i128, i128); 6] = [(0, 1), (0, 4), (0, 64), (0, 2048), (-64, 1 << 16), (-(1 << 20), 1 << 24)];
/// After this many relaxations, one by one, all the windows widen together.
const CAREFUL_RELAXATIONS: usize = 12;

/// The conditions under some ranges, as a linear problem.
pub struct Attempt {
    pub encoder: Encoder,
    pub problem: Problem,
    pub ranges: Ranges,
    translation: Translation,
    query: Formula,
    /// How many comparisons the problem had before any lemma.
    comparisons: usize,
    /// For each thing that a witness should have, the formulas that ask for it; the strictest is last.
    wishes: Option<Vec<Vec<Formula>>>,
}

impl Attempt {
    /// `None` if the conditions are refuted on the way.
    pub fn new(terms: &Terms, conditions: &[Term], mut ranges: Ranges) -> Option<Attempt> {
        let mut may_repeat = true;
        let (mut encoder, query) = loop {
            let mut encoder = Encoder::assuming(ranges.clone());
            let query = encoder.conjunction(terms, conditions);
            let learnt = propagate(&mut encoder.system, query)?;
            let range_of = |term: &Term| ranges.get(term).copied().unwrap_or(terms.range(*term).into());
            let matters =
                |(term, new): (&Term, &Range)| new.as_point().is_some() || (range_of(term).low < 0 && new.low >= 0);
            if !std::mem::take(&mut may_repeat) || !learnt.iter().any(matters) {
                break (encoder, query);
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
        let lemmas = Lemmas::new(&mut encoder.system, &problem).basic(query, comparisons);
        let mut attempt =
            Attempt { encoder, problem, ranges, translation: Translation::default(), query, comparisons, wishes: None };
        attempt.assert(lemmas);
        Some(attempt)
    }

    /// Whether any of the lemmas was new.
    fn assert(&mut self, lemmas: Vec<Formula>) -> bool {
        let before = self.problem.assertions.len();
        lemmas.into_iter().for_each(|lemma| self.problem.assert(&mut self.encoder.system, lemma));
        self.problem.assertions.len() > before
    }

    fn strengthen(&mut self) -> bool {
        let lemmas = Lemmas::new(&mut self.encoder.system, &self.problem).thorough(self.query, self.comparisons);
        self.assert(lemmas)
    }

    /// Wishes for small inputs and no division by zero. Products become exact for the smallest sizes.
    fn make_wishes(&mut self, terms: &Terms) -> Vec<Vec<Formula>> {
        let (system, mut wishes) = (&mut self.encoder.system, Vec::new());
        for &var in &self.problem.vars {
            let variable = system.variable(var);
            let start = variable.range.nearest_zero();
            let windows: &[(i128, i128)] = match &*system.meaning(var) {
                Meaning::Apply(..) if variable.term.is_some_and(|term| terms.ty(term).is_float()) => &WINDOWS[2..3],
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

pub struct Search<'a> {
    session: &'a Session,
    terms: &'a Terms,
    conditions: &'a [Term],
    goal: Goal,
    spent: u64,
    limit: u32,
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
            spent: 0,
            limit: WORK_FOR_A_CHECK,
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
        let Some(mut attempt) = Attempt::new(self.terms, self.conditions, ranges) else { return Answer::Unsat };
        let cases = cases::of_geometric_input(self.terms, &attempt);
        self.limit = if cases.is_some() { WORK_FOR_A_SHORTCUT } else { WORK_FOR_A_CHECK };
        let step = match cases {
            None => self.steps(&mut attempt),
            Some(_) if is_whole => self.shortcut(&mut attempt),
            Some(_) => Ok(None),
        };
        if let Some(answer) = step.ok().flatten().or_else(|| self.descend(&attempt)) {
            return answer;
        }
        if let Some(cases) = cases {
            return self.each_case(cases);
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

    /// Looks for a witness without Z3, once for a query.
    fn descend(&mut self, attempt: &Attempt) -> Option<Answer> {
        if self.goal == Goal::Proof || std::mem::replace(&mut self.has_descended, true) {
            return None;
        }
        let witness = Witness { terms: self.terms, conditions: self.conditions, encoder: &attempt.encoder };
        let descent = Descent::new(self.terms, self.conditions, &attempt.encoder);
        descent.find(|values| witness.confirmed(values)).map(Answer::Sat)
    }

    /// One cheap check, which often saves trying the cases one by one.
    fn shortcut(&mut self, attempt: &mut Attempt) -> Step {
        let Check::Sat(values) = self.check(attempt, &[])? else { return Ok(Some(Answer::Unsat)) };
        Ok(if self.goal == Goal::Proof { self.judge(attempt, &values).ok() } else { None })
    }

    /// Proves linearly, looks for a witness, proves harder, and then refines for as long as seems useful.
    fn steps(&mut self, attempt: &mut Attempt) -> Step {
        let Check::Sat(values) = self.check(attempt, &[])? else { return Ok(Some(Answer::Unsat)) };
        let first = match self.goal {
            Goal::Proof => self.judge(attempt, &values).ok(),
            Goal::Witness => self.refine(attempt, 1)?.or_else(|| self.descend(attempt)),
        };
        if first.is_some() {
            return Ok(first);
        }
        if attempt.strengthen() && matches!(self.check(attempt, &[])?, Check::Unsat(_)) {
            return Ok(Some(Answer::Unsat));
        }
        self.refine(attempt, if self.goal == Goal::Witness { 8 } else { 4 })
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

    /// Takes a model, makes the problem exact around it, and looks there for a real one.
    fn refine(&mut self, attempt: &mut Attempt, rounds: usize) -> Step {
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
    fn judge(&mut self, attempt: &mut Attempt, values: &Assignment) -> Result<Answer, Vec<Formula>> {
        let witness = Witness { terms: self.terms, conditions: self.conditions, encoder: &attempt.encoder };
        let model = match self.goal {
            Goal::Proof => witness.is_real(values).then(Model::default),
            Goal::Witness => witness.confirmed(values),
        };
        if let Some(model) = model {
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
            let core = match self.check(attempt, &assumptions)? {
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
            return Ok(if let Check::Sat(values) = self.check(attempt, &[])? { Some(values) } else { None });
        }
        Ok(None)
    }

    fn is_exhausted(&self) -> bool {
        self.spent > self.session.work_for_a_query
            || self.session.work() > self.session.ceiling
            || self.session.is_late()
    }

    fn check(&mut self, attempt: &mut Attempt, assumptions: &[Formula]) -> Result<Check, GaveUp> {
        if attempt.problem.assertions.is_empty() && attempt.problem.vars.is_empty() {
            return Ok(Check::Sat(Assignment::default()));
        }
        if self.is_exhausted() {
            return Err(GaveUp::Budget);
        }
        let engine: &Engine = self.session.engine();
        let (before, limit) = (engine.work(), self.limit.min((self.session.work_for_a_query / 4) as u32));
        let result = attempt.translation.check(engine, &attempt.encoder.system, &attempt.problem, assumptions, limit);
        self.spent += engine.work() - before;
        // An interrupted Z3 is not trusted.
        if self.session.is_late() { Err(GaveUp::Clock) } else { result }
    }
}
