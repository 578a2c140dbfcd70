//! From a query to a proof or an alarm, and whether the alarm is certain.
//!
//! A query's conditions over-approximate, so that refuting them is a proof. A certain alarm needs more: exact events, a
//! witness that meets the query's demands too, and a launch in which every thread keeps the kernel's assumptions.

use super::{Defect, Finding, Prover};
use crate::ladder::{Answer, GaveUp};
use jaminan::{Op, Span};
use protocol::phases::{EventId, Fact, FactKind, Iteration, Level, What};
use protocol::{Doubt, Evaluator, Model, Param, Side, Substitution, Term};
use std::collections::BTreeSet;

pub(super) struct Query {
    pub defect: Defect,
    pub level: Level,
    pub events: [EventId; 2],
    /// Each thread's iteration.
    pub at: [Iteration; 2],
    /// Hold if the defect exists.
    pub conditions: Vec<Term>,
    /// What a certain alarm needs as well, each with the doubt that remains if it fails.
    pub demands: Vec<(Term, Doubt)>,
    /// A demand on the values of two writes, which floats have to meet in real arithmetic.
    pub values_differ: Option<(Term, BTreeSet<Doubt>)>,
    pub doubts: BTreeSet<Doubt>,
    /// A number that the witness should give.
    pub measure: Option<Term>,
}

pub(super) enum Outcome {
    Safe,
    GaveUp(GaveUp),
    Found(Box<Finding>),
}

/// Something that the kernel takes for granted in every thread.
struct Obligation {
    holds: Term,
    is_in_loop: bool,
    doubt: Doubt,
}

impl Query {
    pub fn new(defect: Defect, level: Level, events: [EventId; 2], at: [Iteration; 2]) -> Query {
        let (conditions, demands) = (Vec::new(), Vec::new());
        Query {
            defect,
            level,
            events,
            at,
            conditions,
            demands,
            values_differ: None,
            doubts: BTreeSet::new(),
            measure: None,
        }
    }
}

impl Prover<'_> {
    pub(super) fn seen_in(&mut self, query: &Query, side: Side, term: Term) -> Term {
        self.seen(term, self.view(query.events[side as usize], query.level, side, &query.at[side as usize]))
    }

    pub(super) fn resolve(&mut self, mut query: Query) -> Outcome {
        let (mut model, mut is_checked) = match self.decide(&query.conditions) {
            Answer::Unsat => return Outcome::Safe,
            Answer::Unknown(reason) => return Outcome::GaveUp(reason),
            Answer::Sat(model) => (model, true),
            Answer::Unconfirmed(model) => (model, false),
        };
        let obligations = self.obligations(query.events);
        self.add_demands(&mut query, &obligations);
        self.demand_arguments(&mut query, &model);
        if let Some(better) = self.meet_demands(&query, &model) {
            (model, is_checked) = (better, true);
        }
        let mut doubts = std::mem::take(&mut query.doubts);
        doubts.extend(self.doubts_about_events(query.events));
        let mut evaluator = Evaluator::new(&self.protocol.terms, &model);
        doubts.extend(
            query.demands.iter().filter(|(demand, _)| !evaluator.holds(*demand)).map(|(_, doubt)| doubt.clone()),
        );
        if let Some((differ, causes)) = &query.values_differ {
            // With other doubts, the solver's choice of floats may be what makes the two collide.
            let chosen = if doubts.is_empty() { Default::default() } else { model.chosen.clone() };
            let real = Model { values: model.values.clone(), chosen };
            doubts
                .extend(causes.iter().filter(|_| !Evaluator::new(&self.protocol.terms, &real).holds(*differ)).cloned());
        }
        if doubts.is_empty() && !is_checked {
            let cause = "arithmetic that the solver only approximates".to_owned();
            doubts.insert(Doubt { span: self.flow.events[query.events[0]].span(), cause });
        }
        if doubts.is_empty() {
            doubts.extend(self.doubts_about_iterations(&query, &model));
        }
        if doubts.is_empty() {
            doubts = self.broken_obligations(obligations, &model);
        }
        let witness = self.witness(&query, &model);
        Outcome::Found(Box::new(Finding {
            defect: query.defect,
            level: query.level,
            events: query.events,
            witness,
            is_evaluated: is_checked,
            doubts,
        }))
    }

    fn add_demands(&mut self, query: &mut Query, obligations: &[Obligation]) {
        for obligation in obligations.iter().filter(|o| !o.is_in_loop && self.analysis.is_exact(o.holds)) {
            let demands = self.of_both(obligation.holds, query.level);
            query.demands.extend(demands.map(|demand| (demand, obligation.doubt.clone())));
        }
        for access in query.events.iter().filter_map(|&event| self.flow.events[event].access()) {
            let name = &self.protocol.array(access.array).name;
            let doubt = Doubt { span: access.span, cause: format!("`{name}`, which is null there") };
            let test = Param::null_test(name);
            if let Some(is_null) = self.protocol.params.iter().find(|param| param.name == test).map(|param| param.value)
            {
                query.demands.push((self.terms().not(is_null), doubt));
            }
        }
    }

    /// That the host does not divide by zero for an argument, if it does in the model.
    fn demand_arguments(&mut self, query: &mut Query, model: &Model) {
        let (terms, span) = (&mut self.protocol.terms, self.protocol.span);
        let mut evaluator = Evaluator::new(terms, model);
        let undefined =
            self.protocol.params.iter().map(|param| param.value).filter(|&it| evaluator.value(it).is_none());
        let divisions = terms.subterms(undefined).into_iter().filter(|&term| terms.ty(term).is_integer());
        let divisors: Vec<Term> = divisions
            .filter_map(|term| Some(terms.as_op::<2>(term, Op::Div).or(terms.as_op(term, Op::Rem))?[1]))
            .collect();
        for divisor in divisors {
            let doubt = Doubt { span, cause: "an argument for which the host divides by zero".to_owned() };
            query.demands.push((terms.with_number(Op::Ne, divisor, 0), doubt));
        }
    }

    /// A model that meets the demands, if this one does not and another does.
    fn meet_demands(&mut self, query: &Query, model: &Model) -> Option<Model> {
        let values_differ =
            query.values_differ.iter().map(|&(differ, _)| differ).filter(|&differ| differ != Term::FALSE);
        let demands: Vec<Term> = query.demands.iter().map(|&(demand, _)| demand).chain(values_differ).collect();
        let mut evaluator = Evaluator::new(&self.protocol.terms, model);
        if demands.iter().all(|&demand| evaluator.holds(demand)) {
            return None;
        }
        match self.decide(&[&query.conditions[..], &demands].concat()) {
            Answer::Sat(model) => Some(model),
            Answer::Unsat | Answer::Unconfirmed(_) | Answer::Unknown(_) => None,
        }
    }

    /// What is inexact about the events and the contract, and what may have gone wrong before them.
    fn doubts_about_events(&self, events: [EventId; 2]) -> BTreeSet<Doubt> {
        let (protocol, flow) = (&*self.protocol, self.flow);
        let mut doubts: BTreeSet<Doubt> = protocol.doubts.iter().cloned().collect();
        doubts.extend(self.analysis.blame(protocol, flow, &protocol.preconditions, protocol.span));
        doubts.extend(events.iter().flat_map(|&event| self.analysis.blame_event(protocol, flow, event)));
        let is_race = flow.events[events[0]].sync().is_none();
        for (id, earlier) in flow.events.iter().enumerate() {
            let cause = match &earlier.what {
                _ if !events.iter().any(|&event| flow.may_precede(id + 1, &earlier.loops, event)) => continue,
                What::Gap(gap) => gap.detail.clone(),
                What::Sync(sync) if is_race && sync.kind.orders_memory() && self.unordering.contains(&id) => {
                    "a barrier that threads may not reach together".to_owned()
                }
                What::Sync(sync) if sync.kind.mask().is_some() && id != events[0] && self.unordering.contains(&id) => {
                    "lanes that may wait for each other for ever".to_owned()
                }
                What::Sync(_) | What::Access(_) | What::Claim(_) => continue,
            };
            doubts.insert(Doubt { span: earlier.span(), cause });
        }
        doubts
    }

    fn obligations(&self, events: [EventId; 2]) -> Vec<Obligation> {
        let precedes = |fact: &Fact| events.iter().any(|&event| self.flow.may_precede(fact.before, &fact.loops, event));
        let obligation = |holds, is_in_loop, span: Span, cause: &str| Obligation {
            holds,
            is_in_loop,
            doubt: Doubt { span, cause: cause.to_owned() },
        };
        let facts = self.flow.facts.iter().filter_map(|fact| {
            let cause = match fact.kind {
                FactKind::Assumption => "whether this assumption holds in every thread",
                FactKind::Ending if precedes(fact) => "whether this loop ends",
                FactKind::Ending | FactKind::Definition(_) => return None,
            };
            Some(obligation(fact.holds, !fact.loops.is_empty(), fact.span, cause))
        });
        let cause = "whether the preconditions hold in every thread";
        facts
            .chain(self.protocol.preconditions.iter().map(|&holds| obligation(holds, false, self.protocol.span, cause)))
            .collect()
    }

    /// Those that some thread may break, in the launch that the model has chosen.
    fn broken_obligations(&mut self, obligations: Vec<Obligation>, model: &Model) -> BTreeSet<Doubt> {
        let launch = self.protocol.launch;
        let params = self.protocol.params.iter().map(|param| param.value);
        let inputs: Vec<Term> = params.chain(launch.block_dim).chain(launch.grid_dim).collect();
        let mut evaluator = Evaluator::new(&self.protocol.terms, model);
        let values: Vec<(Term, u64)> =
            inputs.into_iter().filter_map(|input| Some((input, evaluator.value(input)?))).collect();
        let terms = self.terms();
        let constants: Vec<(Term, Term)> =
            values.into_iter().map(|(input, value)| (input, terms.constant(terms.ty(input), value))).collect();
        let mut chosen = Substitution::new(constants);
        let inside = launch.is_inside(self.terms());
        let mut broken = BTreeSet::new();
        for Obligation { holds, doubt, .. } in obligations {
            let fails = self.terms().not(holds);
            let conditions: Vec<Term> =
                inside.iter().chain([&fails]).map(|&condition| chosen.apply(self.terms(), condition)).collect();
            if !self.refutes(&conditions) {
                broken.insert(doubt);
            }
        }
        broken
    }
}
