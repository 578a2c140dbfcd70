//! `simulate`: runs kernels on the CPU and reports what goes wrong. It proves nothing, so no verdict is `proved`.

mod launch;
mod npy;

pub use launch::Launch;

use crate::file::Analysis;
use crate::kernel::{self, ContractError};
use crate::replay::{FOOTPRINT_STEPS, Rig, alarm_of};
use crate::{Action, Alarm, Cause, Check, Code, Error, Gap, GapKind, Isolation, KernelReport};
use crate::{Job, Location, Options, Report, Thread, Verdict, Witness};
use jaminan::{Kernel, Program, Span};
use simulator::{Discoveries, Ending, Input, Search};
use std::path::Path;

const SHRINK_STEPS: u64 = 2_000_000;
/// One run of a search may use this share of the steps.
const RUNS_IN_BUDGET: u64 = 25;

#[derive(Clone, Debug)]
pub struct Simulation {
    pub seed: u64,
    pub population: usize,
    pub generations: usize,
    /// For each kernel, over all its runs.
    pub max_steps: u64,
    /// Run this launch, and do not search.
    pub launch: Option<Launch>,
}

impl Default for Simulation {
    fn default() -> Simulation {
        let Search { seed, population, generations, max_steps, .. } = Search::default();
        Simulation { seed, population, generations, max_steps, launch: None }
    }
}

/// As [`crate::check_files`], for one CUDA file.
pub fn simulate_file(
    path: &Path,
    options: &Options,
    simulation: &Simulation,
    isolation: Isolation,
) -> Result<Report, Error> {
    let analysis = Analysis {
        of_kernel: &|program, kernel, options| simulate_kernel(program, kernel, options, simulation),
        of_equals: |_, _, _| Default::default(),
        of_protocol: |_, _| {
            Err(ContractError::Simulation("a protocol cannot be simulated; give its CUDA source".into()))
        },
        of_file: |_, _, _| (),
    };
    let options = Options { other_builds: Vec::new(), ..options.clone() };
    Ok(Job::new(&[path.into()], &options, isolation).run(analysis)?.report)
}

fn simulate_kernel(
    program: &Program,
    kernel: &Kernel,
    options: &Options,
    simulation: &Simulation,
) -> Result<Vec<KernelReport>, ContractError> {
    let mut reports = Vec::new();
    let options = options.for_kernel(program, kernel).into_owned();
    let options = &if simulation.launch.is_some() { Launch::pin_shape(&options) } else { options };
    let protocols = match simulation.launch {
        // The user's launch stands in for those in the source.
        Some(_) => vec![kernel::without_site(program, kernel, options, &[])?],
        None => kernel::protocols(program, kernel, options)?,
    };
    for protocol in protocols {
        let mut report =
            KernelReport { assumptions: protocol.assumptions.clone(), ..KernelReport::of_kernel(program, kernel) };
        match Rig::new(program, kernel, &protocol, options) {
            Ok(rig) => {
                let found = match &simulation.launch {
                    Some(launch) => launch.run(&rig, simulation.max_steps).map_err(ContractError::Simulation)?,
                    None => search(&rig, simulation),
                };
                describe(&rig, &found, &mut report);
            }
            Err(gap) => report.gaps.push(Gap::new(&program.files, &gap)),
        }
        report.gaps.iter_mut().for_each(|gap| gap.checks.clone_from(&options.checks));
        reports.push(report);
    }
    Ok(reports)
}

fn search(rig: &Rig, &Simulation { seed, population, generations, max_steps, .. }: &Simulation) -> Discoveries {
    let watch_barriers = rig.options.checks.contains(&Check::RedundantBarrier);
    let options =
        simulator::Options { watch_barriers, max_steps: max_steps.div_ceil(RUNS_IN_BUDGET), ..rig.run_options() };
    rig.search(&Search { seed, population, generations, max_steps, options, starts: Vec::new() })
}

fn describe(rig: &Rig, found: &Discoveries, report: &mut KernelReport) {
    let files = &rig.protocol.files;
    let budget = SHRINK_STEPS / found.examples.len().max(4) as u64;
    let mut footprint_steps = FOOTPRINT_STEPS;
    report.alarms.extend(found.examples.iter().map(|example| alarm_of(rig, example, budget, &mut footprint_steps)));
    let needless = found.barriers.iter().filter(|(_, needed)| !**needed);
    report.alarms.extend(
        needless.filter_map(|(&span, _)| Some(needless_barrier(rig, span, found.fittest.as_ref()?, found.runs))),
    );

    let gap = |span, cause: String, remedy: &str| Gap {
        remedy: remedy.into(),
        ..Gap::at(Location::new(files, span), GapKind::Limit, cause)
    };
    let whole = rig.protocol.span;
    report.gaps.extend(found.obstacles.iter().filter_map(|ending| match ending {
        Ending::Gap(met) => Some(Gap::new(files, met)),
        Ending::Fault(span) => {
            Some(gap(*span, "an access through a null or wild pointer".into(), "check where the pointer comes from"))
        }
        Ending::OutOfSteps => {
            Some(gap(whole, "a run used up its steps".into(), "raise --max-steps, or give a smaller launch"))
        }
        Ending::OutOfMemory => {
            Some(gap(whole, "a run was too large to hold in memory".into(), "give a smaller launch"))
        }
        Ending::Finished | Ending::GoalsMet | Ending::Excluded(_) | Ending::Deadlock => None,
    }));
    report.gaps.push(match found.runs {
        0 => gap(
            whole,
            "no input was found that meets the assumptions".into(),
            "give the launch and parameters (--block-dim, --grid-dim, -p)",
        ),
        1 => gap(whole, "one run proves nothing about others".into(), "prove the kernel with `faial-rs check`"),
        runs => gap(whole, format!("{runs} runs prove nothing about others"), "prove the kernel with `faial-rs check`"),
    });
}

/// Only potential, since an input that was not tried may need it.
fn needless_barrier(rig: &Rig, span: Span, input: &Input, runs: u32) -> Alarm {
    let location = Location::new(&rig.protocol.files, span);
    let thread = |thread_idx| Thread {
        thread_idx,
        block_idx: [0; 3],
        action: Action::WaitsAt,
        iterations: Vec::new(),
        value: None,
    };
    let threads = [[0; 3], input.block.map(|size| size - 1)].map(thread).into();
    let witness = Witness { block_dim: input.block, grid_dim: input.grid, threads, ..Witness::default() };
    let cause = Cause { location: location.clone(), cause: format!("inputs other than the {runs} that were run") };
    Alarm { hangs_on: vec![cause], ..Alarm::new(Code::RedundantBarrier, Verdict::Potential, vec![location], witness) }
}
