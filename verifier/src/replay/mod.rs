//! Runs the prover's alarms in the simulator.
//!
//! A `potential` alarm that shows there for certain becomes `confirmed`. A `true` one that runs to the end and does not
//! show is a fault of the prover, and drops to `potential`. Budgets count steps, so verdicts do not depend on the machine.

mod admit;
mod describe;
mod footprint;
mod repeat;
mod rig;

pub(crate) use describe::{alarm_of, cause_of};
pub(crate) use footprint::STEPS as FOOTPRINT_STEPS;
pub(crate) use repeat::retarget;
pub(crate) use rig::Rig;

use crate::{Action, Alarm, Cause, Check, Code, Footprint, Location, Options, Verdict};
use jaminan::{FileId, Kernel, Program, Space, Span, Type};
use protocol::{ArrayId, Protocol};
use simulator::{Cell, Discoveries, Doubt, Ending, Example, Fill, Goal, Input, Search, ThreadId};
use std::ops::RangeInclusive;

/// The cause given for a `true` alarm that the simulator refutes.
pub const NOT_REPRODUCED: &str = "a witness that the simulator does not bear out";

/// Steps for one kernel: on the witnesses of its true alarms, on those of its potential ones, on a search, and on
/// shrinking what was found.
const TRUE_STEPS: u64 = 60_000_000;
const POTENTIAL_STEPS: u64 = 40_000_000;
const SEARCH_STEPS: RangeInclusive<u64> = 1_500_000..=20_000_000;
const SHRINK_STEPS: u64 = 1_500_000;
/// A larger block makes each run longer, and would leave a search too few of them.
const SEARCH_STEPS_FOR_A_THREAD: u64 = 60_000;

/// What memory holds beside a witness's own cells. Noise comes first, since writes of equal values do not race.
const FILLS: [Fill; 3] =
    [Fill::Random { seed: 0, low: 1, high: 61 }, Fill::Zeros, Fill::Real { seed: 0, low: -4, high: 4 }];

/// An alarm, with the memory that its witness relied on.
pub(crate) struct Suspect {
    pub(crate) alarm: Alarm,
    pub(crate) cells: Vec<LoadedCell>,
}

pub(crate) struct LoadedCell {
    pub(crate) array: ArrayId,
    /// In bytes.
    pub(crate) offset: i64,
    pub(crate) ty: Type,
    /// Canonical.
    pub(crate) value: u64,
}

/// The alarms, in the same order, with what the simulator made of them.
pub(crate) fn replay(
    program: &Program,
    kernel: &Kernel,
    protocol: &Protocol,
    options: &Options,
    suspects: Vec<Suspect>,
) -> Vec<Alarm> {
    let rig = if suspects.is_empty() { None } else { Rig::new(program, kernel, protocol, options).ok() };
    let Some(rig) = rig else { return suspects.into_iter().map(|suspect| suspect.alarm).collect() };
    let mut cases: Vec<Case> = suspects.into_iter().map(|suspect| Case::new(&rig, suspect)).collect();
    let mut found = Discoveries::default();
    for (certainty, budget) in [(Verdict::True, TRUE_STEPS), (Verdict::Potential, POTENTIAL_STEPS)] {
        let mut steps_left = budget;
        for case in cases.iter_mut().filter(|case| case.alarm.certainty == certainty) {
            case.run_witness(&rig, &mut found, &mut steps_left, budget / 2);
        }
    }
    search(&rig, &cases, &mut found);
    let confirmed =
        cases.iter().filter(|case| case.alarm.certainty == Verdict::Potential && case.is_shown(&found)).count();
    let (shrink_steps, mut footprint_steps) = (SHRINK_STEPS / confirmed.max(4) as u64, FOOTPRINT_STEPS);
    cases.into_iter().map(|case| case.conclude(&rig, &found, shrink_steps, &mut footprint_steps)).collect()
}

fn search(rig: &Rig, cases: &[Case], found: &mut Discoveries) {
    let open: Vec<&Case> = cases.iter().filter(|case| case.is_worth_running(rig, found)).collect();
    if open.is_empty() {
        return;
    }
    let goals = open.iter().filter_map(|case| case.goal).collect();
    let threads = open[0].input.threads_per_block();
    let max_steps = (threads * SEARCH_STEPS_FOR_A_THREAD).clamp(*SEARCH_STEPS.start(), *SEARCH_STEPS.end());
    let search = Search {
        max_steps,
        options: simulator::Options { goals, max_steps: max_steps / 6, ..rig.run_options() },
        starts: open.iter().map(|case| case.input.clone()).collect(),
        ..Search::default()
    };
    rig.search(&search).examples.into_iter().for_each(|example| found.add_example(example));
}

struct Case {
    alarm: Alarm,
    goal: Option<Goal>,
    input: Input,
    /// A run of the witness reached its end, or broke an assumption.
    decided: bool,
}

impl Case {
    fn new(rig: &Rig, Suspect { alarm, cells }: Suspect) -> Case {
        let witness = &alarm.witness;
        let mut input = Input::new(witness.grid_dim, witness.block_dim);
        input.scalars = rig.fixed_scalars();
        for (param, given) in rig.protocol.params.iter().zip(&witness.params) {
            let value = parse_value(rig.protocol.terms.ty(param.value), &given.value);
            value.into_iter().for_each(|value| admit::pass(param, value, &mut input));
        }
        for LoadedCell { array, offset, ty, value } in cells {
            let array = rig.protocol.array(array);
            let can_be_set = array.space != Space::Shared && !array.untraced && ty != Type::Ptr;
            if let Some(array) = rig.input_array(&array.name).filter(|_| can_be_set) {
                input.cells.entry(array).or_default().push(Cell { offset, ty, value });
            }
        }
        Case { goal: goal_of(&alarm, &rig.protocol.files), alarm, input, decided: false }
    }

    fn example<'a>(&self, found: &'a Discoveries) -> Option<&'a Example> {
        let examples = found.examples.iter().filter(|example| self.goal.is_some_and(|goal| example.defect.meets(goal)));
        examples.min_by_key(|example| (!self.accepts(example.defect.doubt()), example.defect.doubt()))
    }

    /// The prover has shown that a true alarm hangs on no invented value, and it knows that more exactly.
    fn accepts(&self, doubt: Option<Doubt>) -> bool {
        use Doubt::*;
        let invented = matches!(doubt, Some(Opaque | Uninitialized | Undefined | Overflow | AfterDivergence));
        doubt.is_none() || (invented && self.alarm.certainty == Verdict::True)
    }

    fn is_shown(&self, found: &Discoveries) -> bool {
        self.example(found).is_some_and(|example| self.accepts(example.defect.doubt()))
    }

    fn is_worth_running(&self, rig: &Rig, found: &Discoveries) -> bool {
        self.goal.is_some()
            && !self.is_shown(found)
            && (self.alarm.certainty == Verdict::True || rig.doubts().is_empty())
    }

    /// The runs that may show the witness; none if the contract does not allow it.
    fn attempts(&self, rig: &Rig) -> Vec<(Input, simulator::Options)> {
        let threads = self.alarm.witness.threads.iter();
        let focus: Vec<_> = threads.map(|at| ThreadId { block: at.block_idx, thread: at.thread_idx }).collect();
        let Ok(admitted) = rig.admit(&self.input) else { return Vec::new() };
        let attempt = |(attempt, fill)| {
            let input = admitted.clone().filled(fill);
            let options = simulator::Options {
                blocks: Some(rig.simulator.blocks_for(&input, &focus)),
                focus: focus.clone(),
                goals: self.goal.into_iter().collect(),
                descending: attempt == 1,
                ..rig.run_options()
            };
            (input, options)
        };
        FILLS.into_iter().enumerate().map(attempt).collect()
    }

    fn run_witness(&mut self, rig: &Rig, found: &mut Discoveries, steps_left: &mut u64, steps_per_run: u64) {
        if !self.is_worth_running(rig, found) {
            return;
        }
        for (input, mut options) in self.attempts(rig) {
            if *steps_left == 0 || self.is_shown(found) {
                return;
            }
            options.max_steps = steps_per_run.min(*steps_left);
            let run = rig.simulator.run(&input, &options);
            *steps_left = steps_left.saturating_sub(run.statistics.steps);
            self.decided |= matches!(run.ending, Ending::Finished | Ending::Excluded(_));
            found.add(&run, &input, &options);
        }
    }

    /// From the witness itself, since the example that bore it out may be of other threads or another launch.
    fn footprint(&self, rig: &Rig, steps_left: &mut u64) -> Option<Footprint> {
        let attempts = self.attempts(rig);
        attempts.iter().find_map(|(input, options)| footprint::of(rig, &self.alarm, input, options, steps_left))
    }

    fn conclude(mut self, rig: &Rig, found: &Discoveries, shrink_steps: u64, footprint_steps: &mut u64) -> Alarm {
        let (example, shown) = (self.example(found), self.is_shown(found));
        if rig.options.illustrate && shown && self.alarm.certainty == Verdict::True {
            self.alarm.footprint = self.footprint(rig, footprint_steps);
        }
        let mut alarm = self.alarm;
        match example {
            Some(example) if shown && alarm.certainty == Verdict::True => {
                alarm.replayed = true;
                alarm.repeat = Some(repeat::command(rig, example));
            }
            Some(example) if shown && rig.doubts().is_empty() => {
                let seen = alarm_of(rig, example, shrink_steps, footprint_steps);
                alarm = Alarm { code: alarm.code, approximation: alarm.approximation, array: alarm.array, ..seen };
            }
            _ => {
                let doubt = example.and_then(|example| example.defect.doubt());
                if doubt == Some(Doubt::MissingAcquire) {
                    alarm.code = Code::MissingAcquire;
                }
                let excused = doubt
                    .filter(|doubt| matches!(doubt, Doubt::MissingAcquire | Doubt::HandOffFlag | Doubt::ExitedThread));
                if alarm.certainty == Verdict::True && (excused.is_some() || (self.decided && doubt.is_none())) {
                    let location = alarm.locations.first().cloned().unwrap_or_default();
                    alarm.certainty = Verdict::Potential;
                    alarm.hangs_on.push(Cause { location, cause: excused.map_or(NOT_REPRODUCED, cause_of).into() });
                }
            }
        }
        alarm
    }
}

fn span_of(location: &Location, files: &[String]) -> Option<Span> {
    let file = FileId(files.iter().position(|path| *path == location.path)? as u32);
    Some(Span { file, line: location.line, column: location.column, length: location.length })
}

fn goal_of(alarm: &Alarm, files: &[String]) -> Option<Goal> {
    let span = |index: usize| span_of(alarm.locations.get(index).or(alarm.locations.first())?, files);
    match alarm.check {
        Check::Race => Some(Goal::Race(span(0)?, span(1)?)),
        Check::Divergence => span(alarm.witness.threads.iter().position(|thread| thread.action == Action::WaitsAt)?)
            .map(Goal::Divergence),
        Check::Bounds if alarm.code == Code::Misaligned => span(0).map(Goal::Misaligned),
        Check::Bounds => span(0).map(Goal::OutOfBounds),
        Check::RedundantBarrier | Check::Overflow | Check::Launch => None,
    }
}

/// Reads what [`Type::show`] writes.
pub(crate) fn parse_value(ty: Type, text: &str) -> Option<u64> {
    match ty {
        Type::F32 => text.parse::<f32>().ok().map(|real| real.to_bits().into()),
        Type::F64 => text.parse::<f64>().ok().map(f64::to_bits),
        Type::Ptr if text.starts_with("0x") => u64::from_str_radix(&text[2..], 16).ok(),
        Type::Bool if text.parse::<bool>().is_ok() => Some((text == "true").into()),
        _ => text.parse::<i128>().ok().filter(|&number| ty.holds(number)).map(|number| number as u64),
    }
}
