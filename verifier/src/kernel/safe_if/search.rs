//! The search for a precondition: clauses are added while counterexamples break them, and then dropped again.
//!
//! Obstacles are taken one at a time, in trials that ask about their places alone. The whole kernel is checked only
//! once each has an answer.

use super::budget::Budget;
use super::clause::{Example, Tier};
use super::pool::{Pool, Set};
use super::trial::{Obstacle, Outcome, Trials};
use jaminan::Span;

/// After a trial that costs more, in the solver's units, clauses are not dropped until the whole kernel is proved.
const WORK_OF_A_DEAR_TRIAL: u64 = 1_500_000;
const MAX_PASSES: usize = 4;
const MAX_TRIALS_FOR_AN_OBSTACLE: usize = 8;
const MAX_GUESSES: usize = 4;
const MAX_PRECEDENTS: usize = 2;
/// After so many obstacles with no answer, on one array and in all, the others are left alone.
const MAX_STUCK_ON_AN_ARRAY: usize = 2;
const MAX_STUCK: usize = 5;
/// A longer precondition tells a reader nothing.
const MAX_CLAUSES: usize = 12;

/// What a set of clauses is to achieve.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    Proof,
    /// To exclude the concern at this position.
    Exclusion(usize),
}

pub(super) struct Concern {
    pub obstacle: Obstacle,
    /// The likeliest first.
    candidates: Vec<(Tier, usize)>,
    examples: Vec<Example>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    /// No admissible clause excludes it.
    Stuck,
    Abandoned,
}

pub(super) struct Search<'a> {
    pub concerns: Vec<Concern>,
    pub pool: Pool<'a>,
    trials: Trials<'a>,
    outcomes: Vec<(Set, Outcome)>,
    budget: Budget,
}

impl<'a> Search<'a> {
    /// `start` is the outcome with no precondition.
    pub fn new(pool: Pool<'a>, trials: Trials<'a>, start: Outcome) -> Search<'a> {
        let work_of_the_proof = trials.proofs.launches.iter().map(|checked| checked.findings.work).sum();
        let budget = Budget::new(trials.proofs.allowance.search, work_of_the_proof);
        let mut search = Search { concerns: Vec::new(), pool, trials, outcomes: Vec::new(), budget };
        search.record(&Set::new(), start);
        search
    }

    /// One of these preconditions that proves the kernel. Its clauses must be among the kernel's own candidates, and
    /// pass the same tests as any others.
    pub fn follow(&mut self, precedents: &[String]) -> Option<String> {
        if self.concerns.iter().any(|concern| concern.obstacle.is_at_barrier()) {
            return None;
        }
        let is_answer = |set: &Set| self.examples(Goal::Proof).all(|(_, example)| self.pool.breaks(example, set));
        let likely = precedents.iter().rev().filter_map(|text| self.pool.set_of(text)).filter(is_answer);
        let mut likely = likely.take(MAX_PRECEDENTS).collect::<Vec<Set>>().into_iter();
        let own = std::mem::replace(&mut self.budget, Budget::for_precedents());
        let found = likely.find(|set| self.pool.allows(set, None) && self.tries(Goal::Proof, set));
        self.budget = own.after(self.spent());
        Some(self.pool.text(&found?))
    }

    /// Adds clauses until the kernel is proved, or none would help.
    pub fn grow(&mut self) {
        let (mut held, mut latest) = (Set::new(), 0);
        for _ in 0..MAX_PASSES {
            let (before, outcome) = (held.clone(), &self.outcomes[latest].1);
            let hopeful = outcome.obstacles.iter().filter(|(obstacle, _)| !outcome.is_hopeless(obstacle.check));
            for (obstacle, example) in hopeful.cloned().collect::<Vec<_>>() {
                let concern = self.concern(&obstacle);
                let may_be_answered =
                    example.as_ref().is_some_and(|example| self.pool.breaks(example, &(&held - &before)));
                if !may_be_answered && !self.achieves(Goal::Exclusion(concern), &held) && self.is_worth_it(concern) {
                    match self.answer(concern, example, &held) {
                        Some(more) => held = more,
                        None => self.give_up(concern),
                    }
                }
            }
            let is_whole = self.concerns.iter().all(|concern| concern.state == State::Open);
            if is_whole && held != before {
                self.budget.note_all_answered();
            }
            if held == before || self.is_spent(self.budget.limit()) {
                return;
            }
            let focus = (!is_whole).then(|| self.places(|concern| concern.state == State::Open));
            latest = self.attempt(&held, focus);
        }
    }

    fn give_up(&mut self, concern: usize) {
        self.concerns[concern].state = State::Stuck;
        self.budget.note_stuck(self.spent());
    }

    fn is_worth_it(&mut self, concern: usize) -> bool {
        let stuck = || self.concerns.iter().filter(|other| other.state == State::Stuck);
        let alike = stuck().filter(|other| other.obstacle.is_near(&self.concerns[concern].obstacle)).count();
        let is_dear = alike >= MAX_STUCK_ON_AN_ARRAY
            || stuck().count() >= MAX_STUCK
            || self.is_spent(self.budget.limit_for_growing());
        let state = &mut self.concerns[concern].state;
        if is_dear && *state == State::Open {
            *state = State::Abandoned;
        }
        *state == State::Open
    }

    /// The clauses held, with those that exclude the concern too.
    fn answer(&mut self, concern: usize, mut example: Option<Example>, held: &Set) -> Option<Set> {
        let (mut set, mut refused, goal) = (held.clone(), Set::new(), Goal::Exclusion(concern));
        let obstacle = self.concerns[concern].obstacle.clone();
        for _ in 0..MAX_TRIALS_FOR_AN_OBSTACLE {
            // A guess such as `blockDim.x % 32 == 0` must not stand in the way of a likelier `blockDim.x <= 16`.
            if let Some(&(tier, _)) = self.helpful(concern, example.as_ref(), &(&set | &refused)).first() {
                let tiers = &self.concerns[concern].candidates;
                let guesses: Set = tiers.iter().filter(|other| other.0 > tier).map(|other| other.1).collect();
                set.retain(|id| held.contains(id) || !guesses.contains(id));
            }
            let more = self.next_clauses(concern, example.as_ref(), &set, &mut refused)?;
            set.extend(more);
            let before = self.trials.work;
            let trial = self.attempt(&set, self.focus_on(&obstacle.places));
            if self.achieves(goal, &set) {
                let is_dear = self.trials.work - before > WORK_OF_A_DEAR_TRIAL;
                return Some(if is_dear { set } else { self.shrink(goal, set, held) });
            }
            let mut left = self.outcomes[trial].1.obstacles.iter();
            example = left.clone().find(|(other, _)| other.is(&obstacle)).or(left.next())?.1.clone();
        }
        None
    }

    /// The candidates that the counterexample breaks; with none, those that the layout asks for.
    fn helpful(&self, concern: usize, example: Option<&Example>, except: &Set) -> Vec<(Tier, usize)> {
        let may_help = |&(tier, id): &(Tier, usize)| match example {
            _ if except.contains(&id) => false,
            Some(example) => example.breaks(self.pool.clause(id)),
            None => matches!(tier, Tier::Layout | Tier::Reach),
        };
        self.concerns[concern].candidates.iter().copied().filter(may_help).collect()
    }

    /// The helpful clauses of the likeliest tier that has admissible ones.
    fn next_clauses(
        &mut self,
        concern: usize,
        example: Option<&Example>,
        held: &Set,
        refused: &mut Set,
    ) -> Option<Set> {
        while !self.is_spent(self.budget.limit_for_growing()) {
            let open = self.helpful(concern, example, &(held | refused));
            let tier = open.first()?.0;
            let offered: Vec<usize> =
                open.iter().filter(|other| other.0 == tier || example.is_none()).map(|other| other.1).collect();
            let admitted = self.pool.admit(held, &offered, &self.concerns[concern].obstacle.places);
            refused.extend(offered.iter().filter(|id| !admitted.contains(id)));
            if !admitted.is_empty() {
                return Some(admitted);
            }
        }
        None
    }

    /// The fewest clauses that are found to achieve the goal, and that are not vacuous.
    pub fn least(&mut self, goal: Goal) -> Option<Set> {
        let known = self.outcomes.iter().map(|(set, _)| set).filter(|set| self.achieves(goal, set));
        let mut best = known.min_by_key(|set| set.len())?.clone();
        let mut places = None;
        if let Goal::Exclusion(concern) = goal {
            let obstacle = self.concerns[concern].obstacle.clone();
            if obstacle.is_at_barrier() {
                best.retain(|&id| self.pool.clause(id).is_on_launch());
                self.tries(goal, &best).then_some(())?;
            }
            places = Some(obstacle.places);
        }
        let best = self.shrink(goal, best, &Set::new());
        ((1..=MAX_CLAUSES).contains(&best.len()) && self.pool.allows(&best, places.as_deref())).then_some(best)
    }

    /// Drops from `best`, which achieves the goal, the clauses that are neither needed nor `kept`.
    fn shrink(&mut self, goal: Goal, mut best: Set, kept: &Set) -> Set {
        for _ in 0..MAX_GUESSES {
            let guess = self.against_examples(goal, &best, kept.clone());
            if guess == best || self.has_failed(goal, &guess) {
                break;
            }
            if self.tries(goal, &guess) {
                best = guess;
            }
        }
        let mut doubted: Vec<usize> = best.difference(kept).copied().collect();
        doubted.sort_by_key(|&id| std::cmp::Reverse((self.pool.clause(id).tier, id)));
        for id in doubted {
            let rest = &best - &Set::from([id]);
            let is_needed = self
                .examples(goal)
                .any(|(_, example)| example.breaks(self.pool.clause(id)) && !self.pool.breaks(example, &rest));
            if !is_needed && self.tries(goal, &rest) {
                best = rest;
            }
        }
        best
    }

    /// Adds, for each counterexample that still stands, the likeliest of the clauses that it breaks.
    fn against_examples(&self, goal: Goal, among: &Set, mut chosen: Set) -> Set {
        for (concern, example) in self.examples(goal) {
            if !self.pool.breaks(example, &chosen) {
                let own = concern.candidates.iter().map(|&(_, id)| id).filter(|id| among.contains(id));
                chosen.extend(own.chain(among.iter().copied()).find(|&id| example.breaks(self.pool.clause(id))));
            }
        }
        chosen
    }

    fn examples(&self, goal: Goal) -> impl Iterator<Item = (&Concern, &Example)> {
        let concerns = match goal {
            Goal::Proof => &self.concerns[..],
            Goal::Exclusion(concern) => &self.concerns[concern..=concern],
        };
        concerns.iter().flat_map(|concern| concern.examples.iter().map(move |example| (concern, example)))
    }

    fn tries(&mut self, goal: Goal, set: &Set) -> bool {
        if !self.achieves(goal, set) && !self.has_failed(goal, set) && !self.is_spent(self.budget.limit()) {
            let focus = match goal {
                Goal::Proof => None,
                // The same trial serves the concerns that are likely to have the same answer.
                Goal::Exclusion(own) => self.focus_on(&self.places(|concern| {
                    let is_answered = concern.examples.iter().all(|example| self.pool.breaks(example, set));
                    std::ptr::eq(concern, &self.concerns[own])
                        || concern.state == State::Open && !concern.examples.is_empty() && is_answered
                })),
            };
            self.attempt(set, focus);
        }
        self.achieves(goal, set)
    }

    fn achieves(&self, goal: Goal, set: &Set) -> bool {
        self.outcomes.iter().filter(|(tried, _)| tried == set).any(|(_, outcome)| match goal {
            Goal::Proof => outcome.is_proof(),
            Goal::Exclusion(concern) => outcome.excludes(&self.concerns[concern].obstacle),
        })
    }

    fn has_failed(&self, goal: Goal, set: &Set) -> bool {
        self.outcomes.iter().filter(|(tried, _)| tried == set).any(|(_, outcome)| match goal {
            Goal::Proof => !outcome.is_clear(),
            Goal::Exclusion(concern) => {
                let obstacle = &self.concerns[concern].obstacle;
                outcome.covers(&obstacle.places) && !outcome.excludes(obstacle)
            }
        })
    }

    fn places(&self, is_wanted: impl Fn(&Concern) -> bool) -> Vec<Span> {
        self.concerns.iter().filter(|concern| is_wanted(concern)).flat_map(|c| c.obstacle.places.clone()).collect()
    }

    /// No focus if it would hold every concern, so that the trial can be the proof.
    fn focus_on(&self, places: &[Span]) -> Option<Vec<Span>> {
        self.places(|_| true).iter().any(|place| !places.contains(place)).then(|| places.to_vec())
    }

    /// The position of the outcome.
    fn attempt(&mut self, set: &Set, focus: Option<Vec<Span>>) -> usize {
        let is_same =
            |(tried, outcome): &(Set, Outcome)| tried == set && (outcome.focus.is_none() || outcome.focus == focus);
        self.outcomes.iter().position(is_same).unwrap_or_else(|| {
            let before = self.trials.work;
            let outcome =
                self.trials.run(&self.pool.text(set), focus, self.budget.limit().saturating_sub(self.pool.work));
            self.budget.note_trial(&outcome, self.trials.work - before);
            self.record(set, outcome);
            self.outcomes.len() - 1
        })
    }

    fn record(&mut self, set: &Set, outcome: Outcome) {
        for (obstacle, example) in &outcome.obstacles {
            let concern = self.concern(obstacle);
            self.concerns[concern].examples.extend(example.clone());
        }
        self.outcomes.push((set.clone(), outcome));
    }

    /// The obstacle's position, which it is given if it is new.
    fn concern(&mut self, obstacle: &Obstacle) -> usize {
        self.concerns.iter().position(|concern| concern.obstacle.is(obstacle)).unwrap_or_else(|| {
            let (obstacle, candidates) = (obstacle.clone(), self.pool.candidates(obstacle));
            self.concerns.push(Concern { obstacle, candidates, examples: Vec::new(), state: State::Open });
            self.concerns.len() - 1
        })
    }

    fn spent(&self) -> u64 {
        self.trials.work + self.pool.work
    }

    fn is_spent(&self, limit: u64) -> bool {
        self.spent() > limit || self.trials.is_late()
    }
}
