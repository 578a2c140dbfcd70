//! Decides conjunctions of conditions, by steps that grow in cost. Z3 never sees a product of two variables.
//!
//! `Unsat` is never wrong under the assumption about integers: every step replaces the conditions by ones that they
//! imply. `Sat` is never wrong at all: its model has passed [`protocol::Evaluator`], which knows nothing of the encoding.

mod attempt;
mod backend;
mod cases;
mod descent;
mod encode;
mod explore;
mod lemmas;
mod multiples;
mod overflow;
mod problem;
mod propagate;
mod refine;
mod search;
mod slice;
mod stride;
mod system;
mod witness;

pub use overflow::always_overflows;
pub use stride::Strided;

use attempt::Attempt;
use backend::{Engine, Interrupter, Translation};
use encode::{Encoder, Ranges};
use problem::Problem;
use propagate::propagate;
use protocol::{Model, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use search::{Habit, Search};
use slice::Slicer;
use std::cell::{Cell, OnceCell};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::ScopedJoinHandle;
use std::time::{Duration, Instant};
use system::Formula;

/// Terms are walked recursively, and unrolled loops make them deep.
const STACK_BYTES: usize = 512 << 20;
/// What one query may spend, in the units of [`Ladder::work`].
const WORK_FOR_A_QUERY: u64 = 4_000_000;
/// An interrupt between two checks is lost, so it is repeated.
const INTERRUPT_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub enum Answer {
    Unsat,
    /// A small model, in which every condition holds.
    Sat(Model),
    /// Satisfiable as far as can be told: an operation was abstracted, or evaluation rejects these values.
    Unconfirmed(Model),
    Unknown(GaveUp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GaveUp {
    /// The work allowed for one query is spent. This is the same on every run.
    Budget,
    /// The deadline has passed.
    Clock,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    Proof,
    Witness,
}

struct Session {
    deadline: Option<Instant>,
    work_for_a_query: u64,
    /// For all queries together.
    ceiling: u64,
    interrupter: Interrupter,
    engine: OnceCell<Engine>,
    /// The work that was done without Z3.
    own_work: Cell<u64>,
    /// Of the latest hard query. A kernel's queries tend to be alike.
    habit: Cell<Option<Habit>>,
}

impl Session {
    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn work(&self) -> u64 {
        self.own_work.get() + self.engine.get().map_or(0, Engine::work)
    }

    fn charge(&self, work: u64) {
        self.own_work.update(|own| own + work);
    }

    fn engine(&self) -> &Engine {
        self.engine.get_or_init(|| Engine::new(self.interrupter.clone()))
    }
}

/// Remembers terms by their handles, so every call must pass the same [`Terms`], which may have grown.
pub struct Ladder {
    session: Session,
    /// Assumes nothing, so that all queries can share its work.
    encoder: Encoder,
    slicer: Slicer,
    /// By normal form, which queries about `a[i]` and about `a[i + 1]` have in common.
    refuted: FxHashSet<Formula>,
    /// Each with the patience that it was sought with.
    open: FxHashMap<(Goal, Vec<Term>), (Answer, u64)>,
}

/// Runs `work` on a new thread, which has a Z3 context of its own once a query needs one. The same queries in the same
/// order get the same answers. The calling thread waits, and interrupts Z3 at the deadline.
pub fn with_ladder<T: Send>(deadline: Option<Instant>, work: impl FnOnce(&mut Ladder) -> T + Send) -> T {
    let interrupter = Interrupter::default();
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let run = || {
            let _running = running;
            work(&mut Ladder {
                session: Session {
                    deadline,
                    work_for_a_query: WORK_FOR_A_QUERY,
                    ceiling: u64::MAX,
                    interrupter: interrupter.clone(),
                    engine: OnceCell::new(),
                    own_work: Cell::new(0),
                    habit: Cell::new(None),
                },
                encoder: Encoder::default(),
                slicer: Slicer::default(),
                refuted: FxHashSet::default(),
                open: FxHashMap::default(),
            })
        };
        let builder = std::thread::Builder::new().name("ladder".into()).stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, run).expect("cannot start the solver's thread");
        if let Some(deadline) = deadline {
            let mut patience = deadline.saturating_duration_since(Instant::now());
            while finished.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                interrupter.interrupt();
                patience = INTERRUPT_INTERVAL;
            }
        }
        joined(worker)
    })
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Ladder {
    /// Whether all the conditions can hold together.
    pub fn decide(&mut self, terms: &Terms, conditions: &[Term]) -> Answer {
        self.solve(terms, conditions, Goal::Witness)
    }

    /// Whether the conditions are proved not to hold together. No witness is looked for.
    pub fn refutes(&mut self, terms: &Terms, conditions: &[Term]) -> bool {
        matches!(self.solve(terms, conditions, Goal::Proof), Answer::Unsat)
    }

    /// As [`Ladder::refutes`], by what is known already and by intervals alone.
    pub fn refutes_plainly(&mut self, terms: &Terms, conditions: &[Term]) -> bool {
        let whole = self.encoder.conjunction(terms, conditions);
        self.is_plainly_false(whole)
    }

    /// Which of the queries are refuted by this ladder and a second one, which take every other hard query. Each stops at
    /// its first failure. The answers and the work are the same whether or not the two run `at_once`.
    pub fn refutes_each(&mut self, terms: &Terms, queries: &[Vec<Term>], at_once: bool) -> Vec<bool> {
        let forms: Vec<Formula> = queries.iter().map(|query| self.encoder.conjunction(terms, query)).collect();
        let mut hard: Vec<usize> = Vec::new();
        for (position, &form) in forms.iter().enumerate() {
            if !self.is_plainly_false(form) && hard.iter().all(|&other| forms[other] != form) {
                hard.push(position);
            }
        }
        let refute = |ladder: &mut Ladder, first: usize| -> Vec<Formula> {
            let own = hard.iter().skip(first).step_by(2);
            own.take_while(|&&at| ladder.refutes(terms, &queries[at])).map(|&at| forms[at]).collect()
        };
        let Session { deadline, work_for_a_query, ceiling, .. } = self.session;
        let ceiling = ceiling.saturating_sub(self.work());
        let second = || {
            with_ladder(deadline, |ladder| {
                (ladder.session.work_for_a_query, ladder.session.ceiling) = (work_for_a_query, ceiling);
                (refute(ladder, 1), ladder.work())
            })
        };
        let (refuted, (others, work)) = std::thread::scope(|scope| {
            let running = at_once.then(|| scope.spawn(second));
            let refuted = refute(self, 0);
            (refuted, running.map_or_else(second, joined))
        });
        self.session.charge(work);
        self.refuted.extend(refuted.into_iter().chain(others));
        forms.iter().map(|form| self.refuted.contains(form)).collect()
    }

    /// From here on, gives up on a query much sooner.
    pub fn economize(&mut self) {
        self.session.work_for_a_query = self.session.work_for_a_query.min(WORK_FOR_A_QUERY / 5);
    }

    /// What one query may spend.
    pub fn patience(&self) -> u64 {
        self.session.work_for_a_query
    }

    pub fn set_patience(&mut self, work: u64) {
        self.session.work_for_a_query = work;
    }

    /// Gives no query more than a quarter of the allowance, and gives up on all once the work has passed the ceiling.
    pub fn limit(&mut self, allowance: Option<u64>, ceiling: Option<u64>) {
        self.session.work_for_a_query = self.session.work_for_a_query.min(allowance.unwrap_or(u64::MAX) / 4);
        self.session.ceiling = ceiling.unwrap_or(u64::MAX);
    }

    /// What has been done so far, in Z3's units. It is the same on every run; 5 to 10 million take a second.
    pub fn work(&self) -> u64 {
        self.session.work()
    }

    /// The linear problem that a proof is first tried on, in SMT-LIB.
    pub fn smt(&mut self, terms: &Terms, conditions: &[Term]) -> String {
        let query = self.encoder.conjunction(terms, conditions);
        let ranges = propagate(&mut self.encoder.system, query, &Cell::default());
        if let Some(mut attempt) = ranges.and_then(|ranges| Attempt::new(terms, conditions, ranges, &Cell::default())) {
            attempt.linearise();
            return Translation::text(terms, &attempt.encoder.system, &attempt.problem);
        }
        let mut problem = Problem::default();
        problem.assert(&mut self.encoder.system, query);
        format!(
            "; refuted without Z3, so no lemma about products is added\n{}",
            Translation::text(terms, &self.encoder.system, &problem)
        )
    }

    /// `None` if the formula is known to be false, or intervals show it.
    fn ranges_in(&mut self, formula: Formula) -> Option<Ranges> {
        (!self.refuted.contains(&formula))
            .then(|| propagate(&mut self.encoder.system, formula, &self.session.own_work))?
    }

    fn is_plainly_false(&mut self, formula: Formula) -> bool {
        let is_false = self.ranges_in(formula).is_none();
        self.refuted.extend(is_false.then_some(formula));
        is_false
    }

    fn solve(&mut self, terms: &Terms, conditions: &[Term], goal: Goal) -> Answer {
        let whole = self.encoder.conjunction(terms, conditions);
        if self.is_plainly_false(whole) {
            return Answer::Unsat;
        }
        let (mut model, mut confirmed, mut gave_up) = (Model::default(), true, None);
        for slice in self.slicer.slices(terms, conditions) {
            let answer = self.solve_slice(terms, slice, goal);
            confirmed &= matches!(answer, Answer::Sat(_));
            match answer {
                Answer::Unsat => return Answer::Unsat,
                Answer::Unknown(why) => gave_up = Some(why),
                Answer::Sat(part) | Answer::Unconfirmed(part) => {
                    model.values.extend(part.values);
                    model.chosen.extend(part.chosen);
                }
            }
        }
        match gave_up {
            Some(why) => Answer::Unknown(why),
            None if confirmed => Answer::Sat(model),
            None => Answer::Unconfirmed(model),
        }
    }

    fn solve_slice(&mut self, terms: &Terms, slice: Vec<Term>, goal: Goal) -> Answer {
        let key = (goal, slice);
        if let Some((known, patience)) = self.open.get(&key)
            && (*patience >= self.patience() || !matches!(known, Answer::Unknown(_)))
        {
            return known.clone();
        }
        let query = self.encoder.conjunction(terms, &key.1);
        let ranges = self.ranges_in(query).filter(|_| !multiples::refute(terms, &key.1, &self.session.own_work));
        let answer = ranges.map_or(Answer::Unsat, |ranges| Search::run(&self.session, terms, &key.1, goal, ranges));
        if matches!(answer, Answer::Unsat) {
            self.refuted.insert(query);
        } else {
            self.open.insert(key, (answer.clone(), self.patience()));
        }
        answer
    }
}
