//! Runs a kernel in the simulator, on every launch of its contract.

use super::contract::{Contract, Launch, POINTERS};
use jaminan::Span;
use simulator::{Array, Breach, Doubt, Ending, Fill, Input, Run, Simulator};
use std::collections::BTreeMap;
use verifier::{Check, Level};

const FILLS: [Fill; 4] =
    [Fill::Random { seed: 1, low: 0, high: 9 }, Fill::Zeros, Fill::Iota, Fill::Random { seed: 2, low: 0, high: 2 }];
const MAX_STEPS: u64 = 5_000_000;

/// The pointer parameters that kernels write.
pub(super) const OUTPUTS: [&str; 3] = [POINTERS[0], POINTERS[1], POINTERS[2]];

/// A line and a column.
pub(super) type Place = (u32, u32);

/// Each defect comes with the first input that showed it.
#[derive(Default)]
pub(super) struct Observed {
    /// By their places, in order.
    pub races: BTreeMap<[Place; 2], String>,
    pub divergence: Option<String>,
    /// Some divergence is at a block barrier, which rules out a proof of race freedom too.
    pub block_diverges: bool,
    /// An access left its array. What follows is undefined, so no later input was run.
    pub stray: Option<String>,
}

impl Observed {
    pub fn has(&self, check: Check) -> bool {
        match check {
            Check::Race => !self.races.is_empty(),
            Check::Bounds => self.stray.is_some(),
            _ => self.divergence.is_some(),
        }
    }
}

/// Why a kernel says nothing about the verifier.
pub(super) enum Unfit {
    /// A slip took it into undefined behaviour that no check is about.
    Undefined,
    /// The simulator did not get to its end.
    Stopped(String),
}

/// A run with no defect, for a native one to repeat.
pub(super) struct Sample {
    pub launch: Launch,
    pub input: Vec<i32>,
    /// All of [`OUTPUTS`], one after the other. Each word starts as its index.
    pub output: Vec<u32>,
}

fn input(contract: &Contract, launch: Launch, fill: Fill) -> Input {
    let mut input = Input::new(launch.grid, launch.block).scalar("n", launch.n).scalar("m", launch.m).filled(fill);
    input.sizes = POINTERS.iter().map(|&name| (name.into(), u64::from(contract.words()) * 4)).collect();
    input.shared_bytes = Some(contract.shared_bytes());
    input
}

fn check_defined(run: &Run) -> Result<(), Unfit> {
    let mut doubts = run.races.iter().map(|race| race.doubt).chain(run.divergences.iter().map(|found| found.doubt));
    let invented = doubts.any(|doubt| matches!(doubt, Some(Doubt::Undefined | Doubt::Overflow)));
    match &run.ending {
        _ if invented || !run.out_of_bounds.is_empty() => Err(Unfit::Undefined),
        Ending::Finished | Ending::Deadlock => Ok(()),
        ending => Err(Unfit::Stopped(format!("{ending:?}"))),
    }
}

pub(super) fn observe(simulator: &Simulator, contract: &Contract) -> Result<Observed, Unfit> {
    let level = match contract.level {
        Level::Block => simulator::Level::Block,
        Level::Grid => simulator::Level::Grid,
        Level::All => simulator::Level::All,
    };
    let mut options =
        simulator::Options { level, warp_sync: contract.warp_sync, max_steps: MAX_STEPS, ..<_>::default() };
    let mut observed = Observed::default();
    for launch in contract.launches() {
        for (number, fill) in FILLS.into_iter().enumerate() {
            options.descending = number % 2 == 1;
            let run = simulator.run(&input(contract, launch, fill), &options);
            let shown_by = || format!("{launch:?}, memory filled with {fill}");
            if let Some(place) = stray(&run) {
                return Ok(Observed { stray: Some(format!("at {place:?} on {}", shown_by())), ..observed });
            }
            check_defined(&run)?;
            // Any other doubt means that the simulator invented a value, which two writes may well have in common.
            for race in run.races.iter().filter(|race| matches!(race.doubt, None | Some(Doubt::ExitedThread))) {
                let mut places = race.accesses.map(|access| place(access.span));
                places.sort_unstable();
                observed.races.entry(places).or_insert_with(shown_by);
            }
            observed.block_diverges |= run.divergences.iter().any(|divergence| !divergence.in_warp);
            if !run.divergences.is_empty() {
                observed.divergence.get_or_insert_with(shown_by);
            }
            // No filling matters to a kernel that reads none of it, but the other order of threads may.
            if number == 1 && run.cells_read().is_empty() {
                break;
            }
        }
    }
    Ok(observed)
}

/// Where an access left its array, if no race or divergence can have led it there.
fn stray(run: &Run) -> Option<Place> {
    let first = run.out_of_bounds.first().filter(|_| run.races.is_empty() && run.divergences.is_empty())?;
    (first.doubt.is_none() && matches!(first.breach, Breach::Size { .. })).then(|| place(first.access.span))
}

fn place(span: Span) -> Place {
    (span.line, span.column)
}

/// Of the largest launch and one in the middle, those whose result no schedule changes.
pub(super) fn samples(simulator: &Simulator, contract: &Contract) -> Vec<Sample> {
    let launches = contract.launches();
    let mut chosen = vec![launches[launches.len() * 2 / 5], launches[launches.len() - 1]];
    chosen.dedup();
    chosen.into_iter().filter_map(|launch| sample(simulator, contract, launch)).collect()
}

fn sample(simulator: &Simulator, contract: &Contract, launch: Launch) -> Option<Sample> {
    let words = contract.words();
    let values: Vec<i32> = (0..words).map(|index| ((index + launch.n) * 37 % 13) as i32 - 3).collect();
    let input = input(contract, launch, Fill::Iota).array("in", &values);
    let mut run = simulator.run(&input, &simulator::Options { max_steps: MAX_STEPS, ..<_>::default() });
    let mut output = Vec::new();
    for array in OUTPUTS.map(Array::from) {
        for index in 0..words {
            let (value, doubt) =
                run.cell(&array, i64::from(index) * 4, jaminan::Type::U32).unwrap_or((index.into(), None));
            output.push(doubt.is_none().then_some(value as u32)?);
        }
    }
    run.is_clean().then_some(Sample { launch, input: values, output })
}
