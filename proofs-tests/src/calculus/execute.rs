//! The semantics of protocols. A loop repeats until it is left: its summary plays no part, and is checked instead.

use super::{Action, Event, Instance, Site, Valuation};
use jaminan::Label;
use protocol::{Access, Loop, Protocol, Step, Term};
use std::collections::BTreeSet;

const MAX_ITERATIONS: u64 = 30;
const MAX_ATTEMPTS: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub events: Vec<Event>,
    /// The outcome of each test, those of loops included.
    pub branches: Vec<bool>,
    /// Whether the thread got to its end.
    pub is_complete: bool,
    /// The iterations that were started, each with those around it.
    pub(super) started: BTreeSet<Vec<(Site, u64)>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The protocol is wrong.
    Mismatch(String),
    TooLong,
}

/// The one run that the valuation allows, which has to know every condition and address.
pub fn run(protocol: &Protocol, valuation: &mut Valuation) -> Result<Run, Failure> {
    Thread::new(protocol, valuation, None, Vec::new()).run().0
}

/// A run that makes just these events, or starts with them if they are not `complete`. The valuation learns symbols
/// from the events, and conditions that stay unknown are tried both ways.
pub fn follow(
    protocol: &Protocol,
    valuation: &mut Valuation,
    events: &[Event],
    complete: bool,
) -> Result<Run, Failure> {
    let (mut guesses, mut furthest) = (Vec::new(), (0, Failure::TooLong));
    for _ in 0..MAX_ATTEMPTS {
        let mut attempt = valuation.clone();
        let (outcome, progress, made) = Thread::new(protocol, &mut attempt, Some((events, complete)), guesses).run();
        match outcome {
            Ok(run) => {
                *valuation = attempt;
                return Ok(run);
            }
            Err(failure) if progress >= furthest.0 => furthest = (progress, failure),
            Err(_) => {}
        }
        guesses = made;
        while guesses.pop_if(|guess| !*guess).is_some() {}
        let Some(latest) = guesses.last_mut() else { return Err(furthest.1) };
        *latest = false;
    }
    Err(Failure::TooLong)
}

/// Why a thread does not go on to the next step.
enum Stop {
    Exit(Label),
    Halt,
    /// The events to follow were cut off here.
    CutOff,
    Failed(Failure),
}

struct Thread<'a, 'v> {
    protocol: &'a Protocol,
    valuation: &'a mut Valuation<'v>,
    expected: Option<(&'a [Event], bool)>,
    /// For the unknown conditions, in order. Beyond these, each is first taken to hold.
    guesses: Vec<bool>,
    guessed: usize,
    loops: Vec<(Site, u64)>,
    run: Run,
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), Stop> {
    if holds { Ok(()) } else { Err(Stop::Failed(Failure::Mismatch(problem()))) }
}

impl<'a, 'v> Thread<'a, 'v> {
    fn new(
        protocol: &'a Protocol,
        valuation: &'a mut Valuation<'v>,
        expected: Option<(&'a [Event], bool)>,
        guesses: Vec<bool>,
    ) -> Self {
        Thread { protocol, valuation, expected, guesses, guessed: 0, loops: Vec::new(), run: Run::default() }
    }

    /// With the number of events made, and the guesses.
    fn run(mut self) -> (Result<Run, Failure>, usize, Vec<bool>) {
        let end = self.body(&self.protocol.body);
        let made = self.run.events.len();
        let outcome = match (end, self.expected.and_then(|(events, _)| events.get(made))) {
            (Err(Stop::Failed(failure)), _) => Err(failure),
            (Err(Stop::Exit(label)), _) => Err(Failure::Mismatch(format!("no block is called {label:?}"))),
            (_, Some(missed)) => Err(Failure::Mismatch(format!("the protocol ends before {missed:?}"))),
            (Err(Stop::CutOff), None) => Ok(self.run),
            (Ok(()) | Err(Stop::Halt), None) => Ok(Run { is_complete: true, ..self.run }),
        };
        (outcome, made, self.guesses)
    }

    fn body(&mut self, body: &[Step]) -> Result<(), Stop> {
        body.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &Step) -> Result<(), Stop> {
        if self.expected.is_some_and(|(events, complete)| !complete && self.run.events.len() == events.len()) {
            return Err(Stop::CutOff);
        }
        match step {
            Step::Access(access) => self.access(access),
            Step::Sync(sync) => self.record(sync.span.line, Action::Sync, 0, 0),
            Step::If { condition, then, otherwise } => {
                let holds = self.decide(*condition)?;
                self.run.branches.push(holds);
                self.body(if holds { then } else { otherwise })
            }
            Step::Block { label, body } => match self.body(body) {
                Err(Stop::Exit(target)) if target == *label => Ok(()),
                end => end,
            },
            Step::Loop(repeated) => self.repeat(repeated),
            Step::Exit(label) => Err(Stop::Exit(*label)),
            Step::Halt => Err(Stop::Halt),
            // A loop that never ends may be refused as too long.
            Step::Gap(_) if self.expected.is_some_and(|(_, complete)| !complete) => Ok(()),
            Step::Assume { .. } | Step::Gap(_) | Step::Claim(_) => {
                require(false, || format!("no program has a cause for {step:?}"))
            }
        }
    }

    fn decide(&mut self, condition: Term) -> Result<bool, Stop> {
        if let Some(truth) = self.valuation.truth(condition) {
            return Ok(truth);
        }
        require(self.expected.is_some(), || "a condition has no value".to_owned())?;
        if self.guessed == self.guesses.len() {
            self.guesses.push(true);
        }
        self.guessed += 1;
        Ok(self.guesses[self.guessed - 1])
    }

    fn access(&mut self, access: &Access) -> Result<(), Stop> {
        let (site, action) = (access.span.line, Action::of(self.protocol, access));
        let Some((events, _)) = self.expected else {
            let offset = self.valuation.value(access.offset);
            require(offset.is_some(), || format!("the address at {site} has no value"))?;
            let value = access.parts.first().and_then(|part| self.valuation.value(part.value));
            return self.record(site, action, offset.unwrap_or(0) as i64, value.unwrap_or(0));
        };
        let next = events.get(self.run.events.len());
        let agrees = next.filter(|next| {
            (next.instance.site, next.action) == (site, action)
                && self.valuation.unify(access.offset, next.offset as u64)
                && access.parts.iter().all(|part| self.valuation.unify(part.value, next.value))
        });
        match agrees {
            Some(next) => self.record(site, action, next.offset, next.value),
            None => require(false, || {
                let offset = self.valuation.value(access.offset).map(|offset| offset as i64);
                let value = access.parts.first().and_then(|part| self.valuation.value(part.value));
                format!("{action:?} at {site} in {:?}, offset {offset:?}, value {value:?}, for {next:?}", self.loops)
            }),
        }
    }

    fn record(&mut self, site: Site, action: Action, offset: i64, value: u64) -> Result<(), Stop> {
        self.run.events.push(Event { instance: Instance::new(site, &self.loops), action, offset, value });
        Ok(())
    }

    fn repeat(&mut self, repeated: &Loop) -> Result<(), Stop> {
        let (site, guessed) = (repeated.span.line, self.guessed);
        for count in 0..MAX_ITERATIONS {
            self.valuation.set_counter(repeated.counter, count);
            self.loops.push((site, count));
            self.run.started.insert(self.loops.clone());
            let end = self.body(&repeated.body);
            self.loops.pop();
            if matches!(end, Err(Stop::Exit(_) | Stop::Halt)) {
                // A count that hangs on a guess is one of several that may fit.
                let is_last = match self.guessed == guessed {
                    true => self.valuation.unify(repeated.last, count),
                    false => self.valuation.value(repeated.last).is_none_or(|last| last == count),
                };
                let last = self.valuation.value(repeated.last);
                require(is_last, || format!("the loop at {site} is left in iteration {count}, not {last:?}"))?;
                let ends = self.valuation.all(&[repeated.ends, repeated.definition]);
                require(ends != Some(false), || format!("the loop at {site} is said not to end as it does"))?;
            }
            end?;
        }
        Err(Stop::Failed(Failure::TooLong))
    }
}
