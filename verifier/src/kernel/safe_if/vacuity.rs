//! Refuses clauses under which an alarm goes away only because its kernel no longer does its work.
//!
//! A *probe* is something that a launch could do before, and must still be able to: an event of an alarm happens, in a
//! later iteration of each of its loops and in a later thread and block on each axis that it depends on; or a read of
//! shared memory gets what some thread writes.

use super::clause::{Clause, Subject};
use crate::Options;
use crate::kernel::Checked;
use jaminan::{Op, Space, Span, WARP_SIZE};
use protocol::phases::{EventId, FactKind};
use protocol::{Evaluator, Kind, Launch, Model, Substitution, SyncKind, Term, Terms};
use solver::{Answer, Defect, Ladder};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// A block of fewer threads hides races that any real one has.
const THREADS_FOR_A_RACE: i128 = 8;
/// How many of the shapes that a site chooses among are each kept.
const MAX_CHOICES: usize = 12;
/// A read of an array with more writes than this is not asked to meet one.
const MAX_WRITES: usize = 16;
/// Clauses that take more of the solver's work to admit are refused.
const WORK_TO_ADMIT: u64 = 3_000_000;

/// The probes of one launch.
pub(super) struct Probes<'a> {
    checked: &'a Checked,
    deadline: Option<Instant>,
    terms: Terms,
    names: BTreeMap<String, Term>,
    contract: Vec<Term>,
    /// What every probe wishes of the launch's shape.
    shape: Vec<Term>,
    uses_warps: bool,
    probes: Vec<Probe>,
}

struct Probe {
    /// Of its event; `None` if it is about the launch alone.
    place: Option<Span>,
    conditions: Vec<Term>,
    /// Those that the launch cannot meet even with no clause are dropped, once that matters.
    wishes: Vec<Term>,
    state: State,
    /// It passes unless the solver refutes it.
    is_lenient: bool,
    /// Runs that meet the conditions and the wishes.
    samples: Vec<Sample>,
}

struct Sample {
    model: Model,
    /// Whether each clause that has come up holds in it.
    truths: BTreeMap<Term, bool>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Untested,
    Possible,
    /// It cannot tell clauses apart.
    Dropped,
}

impl<'a> Probes<'a> {
    pub fn new(checked: &'a Checked, options: &Options, deadline: Option<Instant>) -> Probes<'a> {
        let protocol = &checked.protocol;
        let (mut terms, names) = (protocol.terms.clone(), protocol.named_values());
        let contract = [protocol.launch.is_inside(&mut terms), protocol.preconditions.clone()].concat();
        let (shape, probes) = Default::default();
        let mut probes = Probes { checked, deadline, terms, names, contract, shape, uses_warps: false, probes };
        probes.survey(options);
        probes.keep_choices();
        probes.push(None, Vec::new(), probes.shape.clone());
        for finding in &checked.findings.alarms {
            probes.keep_events(&finding.events, finding.defect == Defect::Race);
        }
        probes
    }

    /// Finds the axes that must keep several threads or blocks, whichever the alarm.
    fn survey(&mut self, options: &Options) {
        let (flow, launch) = (&self.checked.flow, self.checked.protocol.launch);
        let offsets = |writes| flow.accesses().filter(move |(_, a)| a.kind.writes() == writes).map(|(_, a)| a.offset);
        let [read, written] = [false, true].map(|writes| self.terms.subterms(offsets(writes)));
        let guards = flow.events.iter().flat_map(|event| event.guard.conditions().iter().copied());
        let used = self.terms.subterms(guards.chain(offsets(false)).chain(offsets(true)));
        for (index, dim) in axes(launch) {
            // With an index that only reads depend on, the kernel gathers along the axis.
            let is_gathered = read.contains(&index) && !written.contains(&index);
            if is_gathered || self.launched(dim).is_some() {
                let several = self.exceeds(dim, 1);
                self.shape.push(several);
            }
        }
        for (indices, dims) in [(launch.thread_idx, launch.block_dim), (launch.block_idx, launch.grid_dim)] {
            let dims = indices.iter().zip(dims).filter(|(index, _)| used.contains(index)).map(|(_, dim)| dim);
            let several: Vec<Term> = dims.map(|dim| self.exceeds(dim, 1)).collect();
            self.shape.push(self.terms.any(several));
        }
        let numbers_warps = used.iter().any(|&part| self.is_warp_number(part));
        let has = |is_wanted: fn(SyncKind) -> bool| flow.syncs().any(|(_, sync)| is_wanted(sync.kind));
        let joins_warps = has(|kind| kind.mask().is_some()) && has(|kind| kind.mask().is_none());
        self.uses_warps = numbers_warps || joins_warps || options.warp_sync.is_some();
    }

    fn is_warp_number(&self, term: Term) -> bool {
        let by = |op, number| self.terms.as_op(term, op).filter(|&[_, by]| self.terms.number(by) == Some(number));
        let thread = self.checked.protocol.launch.thread_idx[0];
        (by(Op::Div, WARP_SIZE.into()).or(by(Op::Shr, WARP_SIZE.ilog2().into())))
            .is_some_and(|[rank, _]| self.terms.subterms([rank]).contains(&thread))
    }

    /// What the site computes for a dimension.
    fn launched(&self, dim: Term) -> Option<Term> {
        let mut equations = self.contract.iter().filter_map(|&condition| self.terms.as_op(condition, Op::Eq));
        equations.find_map(|[a, b]| if a == dim { Some(b) } else { (b == dim).then_some(a) })
    }

    /// Each constant that a site may choose for a dimension or a parameter is a known launch.
    /// Not so 0, which stands in for the size of something absent.
    fn keep_choices(&mut self) {
        let dims = axes(self.checked.protocol.launch).filter_map(|(_, dim)| self.launched(dim));
        let values: Vec<Term> = dims.chain(self.checked.protocol.params.iter().map(|param| param.value)).collect();
        let mut choices = BTreeSet::new();
        for value in values {
            let (mut waiting, mut seen) = (vec![value], BTreeSet::new());
            while let Some(term) = waiting.pop() {
                match self.terms.kind(term).clone() {
                    _ if !seen.insert(term) || self.terms.ty(term).is_float() => {}
                    Kind::Op(Op::Select, operands) => waiting.extend(&operands[1..]),
                    Kind::Op(Op::Min | Op::Max | Op::Convert, operands) => waiting.extend(operands.iter()),
                    Kind::Const(_) if term != value => {
                        let number = self.terms.number(term).unwrap_or(0);
                        choices.extend((number > 0).then(|| self.terms.with_number(Op::Eq, value, number)));
                    }
                    _ => {}
                }
            }
        }
        choices.into_iter().take(MAX_CHOICES).for_each(|choice| self.push(None, vec![choice], Vec::new()));
    }

    /// For an alarm or a gap that this launch has no finding for.
    pub fn keep_places(&mut self, places: &[Span], is_race: bool) {
        if places.iter().any(|&place| self.probes.iter().all(|probe| probe.place != Some(place))) {
            let events = &self.checked.flow.events;
            let firsts = places.iter().filter_map(|&place| events.iter().position(|event| event.span() == place));
            self.keep_events(&firsts.collect::<Vec<_>>(), is_race);
        }
    }

    fn keep_events(&mut self, events: &[EventId], is_race: bool) {
        let (flow, launch) = (&self.checked.flow, self.checked.protocol.launch);
        let roots = events.iter().map(|&id| &flow.events[id]).flat_map(|event| {
            event.guard.conditions().iter().copied().chain(event.access().map(|access| access.offset))
        });
        let parts = self.terms.subterms(roots);
        let threads = launch.threads_per_block(&mut self.terms);
        let mut wishes = self.shape.clone();
        wishes.extend(self.uses_warps.then(|| self.exceeds(threads, WARP_SIZE.into())));
        wishes.extend(is_race.then(|| self.exceeds(threads, THREADS_FOR_A_RACE - 1)));
        wishes.push(self.exceeds(threads, 1));
        for (index, dim) in axes(launch).filter(|(index, _)| parts.contains(index)) {
            wishes.extend([self.exceeds(dim, 1), self.exceeds(index, 0)]);
        }
        for &id in events {
            let event = &flow.events[id];
            let assumed = flow.facts.iter().filter(|fact| {
                fact.kind == FactKind::Assumption && fact.before <= id && event.loops.starts_with(&fact.loops)
            });
            let conditions = event.guard.conditions().iter().copied().chain(assumed.map(|fact| fact.holds)).collect();
            let repeats: Vec<Term> = event.loops.iter().map(|&id| self.exceeds(flow.loops[id].counter, 0)).collect();
            self.push(Some(event.span()), conditions, [repeats, wishes.clone()].concat());
            if let Some(meets) = self.meets_a_write(id).filter(|_| is_race) {
                let known = self.probes.len();
                self.push(Some(event.span()), [event.guard.conditions(), &[meets]].concat(), Vec::new());
                self.probes[known..].iter_mut().for_each(|probe| probe.is_lenient = true);
            }
        }
    }

    /// For a read of shared memory: some thread of the block writes the same bytes, at any time.
    /// A block too small to fill its tile has no race on it, but only because it reads what nobody wrote.
    fn meets_a_write(&mut self, id: EventId) -> Option<Term> {
        let Checked { flow, protocol, .. } = self.checked;
        let read = flow.events[id].access().filter(|access| !access.kind.writes())?;
        let writes = flow.accesses().filter(|(_, it)| it.kind.writes() && protocol.may_overlap(it.array, read.array));
        let writes: Vec<_> = writes.collect();
        if protocol.array(read.array).space != Space::Shared || writes.len() > MAX_WRITES {
            return None;
        }
        let terms = &mut self.terms;
        let own = protocol.launch.thread_idx.into_iter().chain(flow.loops.iter().map(|it| it.counter));
        let copies = own.filter_map(|term| Some((term, terms.variable(terms.symbol(terms.head(term)?).clone()))));
        let mut writer = Substitution::new(copies.collect::<Vec<_>>());
        let (is_inside, read_end) = (protocol.launch.is_inside(terms), terms.add(read.offset, read.bytes));
        let meets = writes.into_iter().map(|(id, write)| {
            let is_made = terms.all([&is_inside, flow.events[id].guard.conditions()].concat());
            let end = terms.add(write.offset, write.bytes);
            let [is_made, start, end] = [is_made, write.offset, end].map(|term| writer.apply(terms, term));
            let parts = [is_made, terms.compare(Op::Lt, start, read_end), terms.compare(Op::Lt, read.offset, end)];
            terms.all(parts)
        });
        let meets: Vec<Term> = meets.collect();
        Some(terms.any(meets))
    }

    fn exceeds(&mut self, term: Term, number: i128) -> Term {
        let at_most = self.terms.with_number(Op::Le, term, number);
        self.terms.not(at_most)
    }

    fn push(&mut self, place: Option<Span>, conditions: Vec<Term>, mut wishes: Vec<Term>) {
        let (conditions, mut seen) = ([self.contract.clone(), conditions].concat(), BTreeSet::new());
        wishes.retain(|&wish| wish != Term::TRUE && wish != Term::FALSE && seen.insert(wish));
        if self
            .probes
            .iter()
            .all(|probe| (probe.place, &probe.conditions, &probe.wishes) != (place, &conditions, &wishes))
        {
            let (state, samples) = (State::Untested, Vec::new());
            self.probes.push(Probe { place, conditions, wishes, state, is_lenient: false, samples });
        }
    }

    /// Which of the clauses can be added to those held, in turn, with the probes of the places still possible.
    pub fn admit(
        &mut self,
        held: &[&Clause],
        offered: &[&Clause],
        places: Option<&[Span]>,
        work: &mut u64,
    ) -> Vec<bool> {
        let mut held: Vec<Term> = held.iter().map(|clause| self.term_of(clause)).collect();
        let offered: Vec<Term> = offered.iter().map(|clause| self.term_of(clause)).collect();
        let (terms, all) = (&self.terms, [&held[..], &offered].concat());
        let is_asked = |probe: &&mut Probe| probe.place.zip(places).is_none_or(|(own, places)| places.contains(&own));
        let mut probes: Vec<&mut Probe> = self.probes.iter_mut().filter(is_asked).collect();
        if offered.is_empty() || probes.iter_mut().all(|probe| probe.has_sample(terms, &all)) {
            return vec![true; offered.len()];
        }
        solver::with_ladder(self.deadline, |ladder| {
            ladder.economize();
            let mut allows = |clauses: &[Term]| {
                let allows =
                    |probe: &mut &mut Probe| ladder.work() < WORK_TO_ADMIT && probe.allows(ladder, terms, clauses);
                !clauses.contains(&Term::FALSE) && probes.iter_mut().all(allows)
            };
            let allows_all = allows(&all);
            let admit = |&clause: &Term| {
                let is_allowed = allows_all || (offered.len() > 1 && allows(&[&held[..], &[clause]].concat()));
                held.extend(is_allowed.then_some(clause));
                is_allowed
            };
            let verdicts = offered.iter().map(admit).collect();
            *work += ladder.work();
            verdicts
        })
    }

    fn term_of(&mut self, clause: &Clause) -> Term {
        // No guard becomes false for all distinct, sorted or bounded contents, short of a range with nothing in it.
        let (condition, element) = match &clause.subject {
            Subject::Scalars(condition) => (condition, None),
            Subject::Range(_, is_inside) => (is_inside, Some(self.terms.int(jaminan::Type::I64, 1))),
            Subject::Distinct(_) | Subject::Sorted(_) => return Term::TRUE,
        };
        condition.to_term(&mut self.terms, &mut |name| self.names.get(name).copied().or(element)).unwrap_or(Term::FALSE)
    }
}

/// Each index, with its dimension.
fn axes(launch: Launch) -> impl Iterator<Item = (Term, Term)> {
    launch.thread_idx.into_iter().zip(launch.block_dim).chain(launch.block_idx.into_iter().zip(launch.grid_dim))
}

impl Probe {
    fn has_sample(&mut self, terms: &Terms, clauses: &[Term]) -> bool {
        let meets = |Sample { model, truths }: &mut Sample| {
            let holds =
                |&clause: &Term| *truths.entry(clause).or_insert_with(|| Evaluator::new(terms, model).holds(clause));
            clauses.iter().rev().all(holds)
        };
        // The latest sample meets the most clauses, and the latest clause is the likeliest to be broken.
        self.state == State::Dropped || self.samples.iter_mut().rev().any(meets)
    }

    fn keep(&mut self, model: Model) {
        self.samples.push(Sample { model, truths: BTreeMap::new() });
    }

    fn allows(&mut self, ladder: &mut Ladder, terms: &Terms, clauses: &[Term]) -> bool {
        if self.has_sample(terms, clauses) {
            return true;
        }
        match ladder.decide(terms, &[&self.conditions[..], &self.wishes, clauses].concat()) {
            Answer::Sat(model) | Answer::Unconfirmed(model) => {
                self.keep(model);
                self.state = State::Possible;
                return true;
            }
            Answer::Unknown(_) if self.is_lenient => {
                self.state = State::Dropped;
                return true;
            }
            Answer::Unsat | Answer::Unknown(_) => {}
        }
        self.state == State::Untested && self.drop_impossible(ladder, terms) && self.allows(ladder, terms, clauses)
    }

    /// Says whether anything was dropped.
    fn drop_impossible(&mut self, ladder: &mut Ladder, terms: &Terms) -> bool {
        self.state = State::Possible;
        if let Some(model) = sample(ladder, terms, &[&self.conditions[..], &self.wishes].concat()) {
            self.keep(model);
            return false;
        }
        if ladder.refutes(terms, &self.conditions) {
            self.state = State::Dropped;
            return true;
        }
        let mut kept = self.conditions.clone();
        let before = self.wishes.len();
        self.wishes.retain(|&wish| {
            let is_refuted = ladder.refutes(terms, &[&kept[..], &[wish]].concat());
            kept.extend((!is_refuted).then_some(wish));
            !is_refuted
        });
        self.wishes.len() < before
    }
}

fn sample(ladder: &mut Ladder, terms: &Terms, conditions: &[Term]) -> Option<Model> {
    match ladder.decide(terms, conditions) {
        Answer::Sat(model) | Answer::Unconfirmed(model) => Some(model),
        Answer::Unsat | Answer::Unknown(_) => None,
    }
}
