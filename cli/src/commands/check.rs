//! `faial-rs check`: proves or refutes.

use crate::arguments::Analysis;
use crate::output::Output;
use crate::status::{self, Policy, Status};
use std::path::PathBuf;
use verifier::{Error, Isolation};

#[derive(clap::Args)]
#[command(after_help = status::HELP)]
pub struct Args {
    /// CUDA files, folders with .cu and .cuh files, or protocols in .map files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    policy: Policy,
    #[command(flatten)]
    analysis: Analysis,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let report = verifier::check_files(&args.paths, &args.analysis.into_options(), Isolation::Workers)?;
    args.output.write(&report)?;
    Ok(args.policy.status(&report))
}
