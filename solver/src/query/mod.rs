//! The questions about a protocol, each about one or two symbolic threads.
//!
//! Reads of written memory are first taken to agree wherever a race-free kernel's would (see
//! [`protocol::phases::epochs`]). Each read on which an answer relied is then shown to race with nothing, at any level;
//! if it may race it becomes arbitrary, and the questions are asked again. Up to a run's first race the assumption
//! holds, so that race cannot hide behind it.

mod alarm;
mod bounds;
mod divergence;
mod iterations;
mod needs;
mod order;
mod overflow;
mod race;
mod sorted;
mod threads;
mod tickets;
mod values;
mod witness;

pub use witness::{Cell, ThreadAt, Witness};

use crate::ladder::{Answer, GaveUp, Ladder};
use alarm::Outcome;
use approx::Analysis;
use jaminan::{Gap, GapKind, Span};
use protocol::phases::{EventId, Flow, Level, What};
use protocol::{ArrayId, Doubt, Protocol, Side, Term};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use threads::Threads;

#[derive(Clone, Debug, Default)]
pub struct Questions {
    /// Where to look for races; nowhere if only divergence matters.
    pub race_levels: Vec<Level>,
    /// Whether accesses stay inside their arrays, and claims hold.
    pub bounds: bool,
    /// How much the kernel needs of each array whose size is not known.
    pub needs: bool,
    /// Whether 32-bit products in addresses overflow.
    pub overflow: bool,
    /// The size of the warps, if they run in lock step.
    pub lock_step: Option<u32>,
    /// Another launch or instance of the kernel is not proved, so this one is worth less work.
    pub is_past_proof: bool,
    /// The most that a proof of one check may cost, if that is to be less than usual.
    pub allowance: Option<u64>,
    /// Once this much is spent in all, nothing more is searched for.
    pub ceiling: Option<u64>,
    /// Only a proof matters, or a counterexample: the first question that stays open ends its check.
    pub is_trial: bool,
    /// A second core is free. No answer depends on it.
    pub has_second_core: bool,
    /// Keep the text of each query.
    pub record: bool,
    /// If given, only the accesses and claims at these places are asked about.
    pub focus: Option<Vec<Span>>,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub alarms: Vec<Finding>,
    /// The protocol's gaps that a thread may reach.
    pub gaps: Vec<Gap>,
    /// Why the absence of races is not proved, apart from `gaps` and the alarms.
    pub race_gaps: Vec<Gap>,
    pub divergence_gaps: Vec<Gap>,
    pub bounds_gaps: Vec<Gap>,
    pub overflow_gaps: Vec<Gap>,
    /// For arrays whose size is not known, a count of elements that is proved enough, in C.
    pub needs: BTreeMap<ArrayId, String>,
    /// Some writes to one place were excused because they store one value.
    pub has_benign_writes: bool,
    /// The barriers that all the threads of their scope execute, if one does.
    pub uniform: BTreeSet<EventId>,
    /// In the ladder's units.
    pub work: u64,
    /// In SMT-LIB, if they were asked for.
    pub queries: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub defect: Defect,
    pub level: Level,
    /// Where each thread is. A defect of one thread has its event twice.
    pub events: [EventId; 2],
    pub witness: Witness,
    /// The witness meets the query's conditions with C's exact widths.
    pub is_evaluated: bool,
    /// With none, the defect is certain.
    pub doubts: BTreeSet<Doubt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Defect {
    Race,
    BarrierDivergence,
    WarpDivergence,
    /// An access leaves its array, or a claim fails.
    Bounds,
    /// Of this product.
    Overflow(Term),
}

/// No launch meets the preconditions.
#[derive(Clone, Copy, Debug)]
pub struct Contradiction;

/// `flow` and `analysis` are the protocol's.
pub fn check(
    protocol: &mut Protocol,
    flow: &Flow,
    analysis: &Analysis,
    questions: &Questions,
    ladder: &mut Ladder,
) -> Result<Findings, Contradiction> {
    if questions.is_past_proof {
        ladder.economize();
    }
    ladder.limit(questions.allowance, questions.ceiling);
    let patience = ladder.patience();
    let threads = Threads::new(protocol, flow, questions.lock_step.is_some());
    let mut prover = Prover {
        protocol,
        flow,
        analysis,
        questions,
        ladder,
        threads,
        refuted: FxHashMap::default(),
        unordering: BTreeSet::new(),
        findings: Findings::default(),
    };
    let contract = prover.one_thread();
    if prover.frugally(true, |prover| prover.refutes(&contract)) {
        return Err(Contradiction);
    }
    loop {
        prover.findings = Findings { queries: std::mem::take(&mut prover.findings.queries), ..Findings::default() };
        prover.find_divergence();
        prover.find_races();
        prover.find_bounds();
        prover.find_overflows();
        prover.find_gaps();
        if !prover.distrust_racing_reads() {
            break;
        }
    }
    // A witness has shown that the contract can be met, and a trial's probes have. Otherwise it is worth a harder look.
    let is_met = questions.is_trial || prover.findings.alarms.iter().any(|finding| finding.is_evaluated);
    let contract = prover.normalize(&contract).ok_or(Contradiction)?;
    prover.ladder.set_patience(patience);
    if !is_met && prover.ladder.refutes(&prover.protocol.terms, &contract) {
        return Err(Contradiction);
    }
    prover.find_needs();
    Ok(Findings { work: prover.ladder.work(), ..prover.findings })
}

struct Prover<'a> {
    protocol: &'a mut Protocol,
    flow: &'a Flow,
    analysis: &'a Analysis,
    questions: &'a Questions,
    ladder: &'a mut Ladder,
    threads: Threads,
    refuted: FxHashMap<Vec<Term>, bool>,
    /// Barriers that threads may reach out of step.
    unordering: BTreeSet<EventId>,
    findings: Findings,
}

impl Prover<'_> {
    fn terms(&mut self) -> &mut protocol::Terms {
        &mut self.protocol.terms
    }

    /// What a check may spend on a proof, and once it has none, given what it usually may.
    fn allowances(&self, [for_a_proof, without]: [u64; 2]) -> [u64; 2] {
        let most = self.questions.allowance.unwrap_or(u64::MAX);
        [for_a_proof.min(most), without.min(most / 5)]
    }

    /// A check's limit on work after this outcome, given what it may still spend once it has no proof.
    fn limit_after(&self, outcome: &Outcome, work_limit: u64, without_a_proof: u64) -> u64 {
        match outcome {
            Outcome::Safe => work_limit,
            Outcome::GaveUp(_) if self.questions.is_trial => work_limit.min(self.ladder.work()),
            Outcome::GaveUp(_) | Outcome::Found(_) => work_limit.min(self.ladder.work() + without_a_proof),
        }
    }

    /// Asks with less patience, if that is called for.
    fn frugally<T>(&mut self, is_frugal: bool, ask: impl FnOnce(&mut Self) -> T) -> T {
        let patience = self.ladder.patience();
        if is_frugal {
            self.ladder.economize();
        }
        let answer = ask(self);
        self.ladder.set_patience(patience);
        answer
    }

    /// Whether no further question is to be begun.
    fn is_spent(&self, work_limit: u64) -> bool {
        self.ladder.work() >= work_limit.min(self.questions.ceiling.unwrap_or(u64::MAX))
    }

    fn is_in_focus(&self, event: EventId) -> bool {
        self.questions.focus.as_ref().is_none_or(|places| places.contains(&self.flow.events[event].span()))
    }

    /// The distinct parts of a conjunction; `None` if it is plainly false.
    fn normalize(&mut self, conditions: &[Term]) -> Option<Vec<Term>> {
        let lemmas = sorted::lemmas(self.protocol, conditions);
        let mut parts: Vec<Term> =
            conditions.iter().chain(&lemmas).flat_map(|&all| self.protocol.terms.conjuncts(all)).collect();
        parts.sort_unstable();
        parts.dedup();
        let terms = self.terms();
        let clashes = parts.iter().any(|&part| part == Term::FALSE || parts.binary_search(&terms.not(part)).is_ok());
        (!clashes).then_some(parts)
    }

    fn record(&mut self, conditions: &[Term]) {
        if self.questions.record {
            self.findings.queries.push(self.ladder.smt(&self.protocol.terms, conditions));
        }
    }

    fn refutes(&mut self, conditions: &[Term]) -> bool {
        let Some(conditions) = self.normalize(conditions) else { return true };
        if let Some(&known) = self.refuted.get(&conditions) {
            return known;
        }
        self.record(&conditions);
        let refuted = self.ladder.refutes(&self.protocol.terms, &conditions);
        self.refuted.insert(conditions, refuted);
        refuted
    }

    fn decide(&mut self, conditions: &[Term]) -> Answer {
        let Some(conditions) = self.normalize(conditions) else { return Answer::Unsat };
        if self.refuted.get(&conditions) == Some(&true) {
            return Answer::Unsat;
        }
        self.record(&conditions);
        let answer = self.ladder.decide(&self.protocol.terms, &conditions);
        self.refuted.insert(conditions, matches!(answer, Answer::Unsat));
        answer
    }

    fn find_gaps(&mut self) {
        for (id, event) in self.flow.events.iter().enumerate() {
            let gap = match &event.what {
                What::Gap(gap) => gap.clone(),
                What::Access(access) if crate::ladder::always_overflows(&self.protocol.terms, access.offset) => {
                    Gap::new(GapKind::Overflow, access.span, "an index that overflows in every launch allowed")
                }
                What::Access(_) | What::Sync(_) | What::Claim(_) => continue,
            };
            let iteration = self.own_iteration(id, Side::First);
            let conditions = [self.one_thread(), self.reaching(id, Level::Block, Side::First, &iteration)].concat();
            if !self.findings.gaps.contains(&gap) && !self.refutes(&conditions) {
                self.findings.gaps.push(gap);
            }
        }
    }
}

fn gave_up(reason: GaveUp, span: Span, question: &str) -> Gap {
    match reason {
        GaveUp::Budget => Gap::new(GapKind::Solver, span, format!("the solver could not decide {question}")),
        GaveUp::Clock => Gap::new(GapKind::Limit, span, format!("time ran out before it was decided {question}")),
    }
}
