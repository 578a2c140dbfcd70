//! `faial-rs simulate`: runs kernels on the CPU.

use crate::arguments::Analysis;
use crate::gate::Outstanding;
use crate::output::Output;
use crate::project::{self, config::GateSettings};
use crate::sources::Sources;
use crate::status::{self, PolicyArgs, Status};
use std::path::PathBuf;
use verifier::{Check, Error, Fill, Isolation, Launch, Simulation, ThreadId, Verdict};

#[derive(clap::Args)]
#[command(after_help = status::HELP, mut_arg("fail_on", |fail_on| fail_on.help("The mildest verdict that fails the run [default: confirmed]")))]
#[command(mut_arg("checks", |checks| checks.help("The defects to look for [default: race, divergence, and needless barriers]")))]
pub struct Args {
    /// A CUDA file
    #[arg(value_name = "FILE")]
    path: PathBuf,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    policy: PolicyArgs,
    /// The instructions that one kernel may run, over all its threads and runs
    #[arg(long, value_name = "N", default_value_t = Simulation::default().max_steps)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 60))]
    max_steps: u64,
    #[command(flatten, next_help_heading = "Search")]
    search: SearchArgs,
    #[command(flatten, next_help_heading = "One launch, in place of a search")]
    launch: Option<LaunchArgs>,
    #[command(flatten)]
    analysis: Analysis,
}

#[derive(clap::Args)]
#[group(conflicts_with = "LaunchArgs")]
struct SearchArgs {
    /// The same seed gives the same report
    #[arg(long, value_name = "N", default_value_t = Simulation::default().seed)]
    seed: u64,
    /// Inputs in each generation
    #[arg(long, value_name = "N", default_value_t = Simulation::default().population as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    population: u16,
    /// Generations after the first
    #[arg(long, value_name = "N", default_value_t = Simulation::default().generations as u16)]
    generations: u16,
}

#[derive(clap::Args)]
struct LaunchArgs {
    /// Run the launch that the options give; the options below imply it
    #[arg(long)]
    once: bool,
    /// Read an array from a .npy file, or the raw bytes of an array or a parameter from a .bin file
    #[arg(long, value_name = "ARRAY=FILE", value_parser = named::<PathBuf>)]
    input: Vec<(String, PathBuf)>,
    /// Save an array to a .npy or .bin file afterwards
    #[arg(long, value_name = "ARRAY=FILE", value_parser = named::<PathBuf>)]
    output: Vec<(String, PathBuf)>,
    /// Set a cell or a scalar parameter, such as 'idx[1]=0'
    #[arg(long, value_name = "NAME=VALUE", value_parser = named::<String>)]
    set: Vec<(String, String)>,
    /// What other cells hold: a whole number, iota, random:LOW:HIGH[:SEED] or real:LOW:HIGH[:SEED] [default: 0]
    #[arg(long, value_name = "[ARRAY=]FILL", value_parser = fill, allow_negative_numbers = true)]
    fill: Vec<(Option<String>, Fill)>,
    /// Run only this block
    #[arg(long, value_name = "X,Y,Z", value_parser = index)]
    only_block: Vec<[u32; 3]>,
    /// Run this thread before the others, such as 3,1:7
    #[arg(long, value_name = "BLOCK:THREAD", value_parser = thread)]
    first: Vec<ThreadId>,
    /// Run higher threads before lower ones
    #[arg(long)]
    descending: bool,
}

pub fn run(mut args: Args) -> Result<Status, Error> {
    args.analysis.illustrate = args.output.is_illustrated();
    let mut options = project::options_of(&args.path, &args.analysis)?;
    if !options.chosen.checks {
        options.checks.push(Check::RedundantBarrier);
    }
    let launch = args.launch.map(|LaunchArgs { once: _, input, output, set, fill, only_block, first, descending }| {
        Launch { inputs: input, outputs: output, fills: fill, settings: set, blocks: only_block, first, descending }
    });
    let SearchArgs { seed, population, generations } = args.search;
    let (population, generations) = (population.into(), generations.into());
    let simulation = Simulation { seed, population, generations, max_steps: args.max_steps, launch };
    let report = verifier::simulate_file(&args.path, &options, &simulation, Isolation::Workers)?;
    let outstanding = Outstanding::of(
        &report,
        args.policy.over(&GateSettings { fail_on: Some(Verdict::Confirmed), ..GateSettings::default() }),
    );
    args.output.write(&report, &outstanding, &mut Sources::default(), false)?;
    Ok(outstanding.status())
}

fn named<T: for<'a> From<&'a str>>(text: &str) -> Result<(String, T), &'static str> {
    let parts = text.split_once('=').filter(|(name, value)| !name.is_empty() && !value.is_empty());
    parts.map(|(name, value)| (name.trim().into(), value.into())).ok_or("expected a name, `=` and a value")
}

fn fill(text: &str) -> Result<(Option<String>, Fill), &'static str> {
    let (name, fill) = text.split_once('=').map_or((None, text), |(name, fill)| (Some(name.into()), fill));
    Ok((name, fill.parse()?))
}

/// Omitted axes are 0.
fn index(text: &str) -> Result<[u32; 3], &'static str> {
    let mut axes = text.split(',').map(|axis| axis.trim().parse().ok());
    match std::array::from_fn(|_| axes.next().unwrap_or(Some(0))) {
        [Some(x), Some(y), Some(z)] if axes.next().is_none() => Ok([x, y, z]),
        _ => Err("expected one to three whole numbers, such as 3 or 3,1"),
    }
}

fn thread(text: &str) -> Result<ThreadId, &'static str> {
    let (block, thread) = text.split_once(':').ok_or("expected a block, `:` and a thread, such as 3,1:7")?;
    Ok(ThreadId { block: index(block)?, thread: index(thread)? })
}
