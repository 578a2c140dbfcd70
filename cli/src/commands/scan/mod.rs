//! `faial-rs scan`: a whole corpus, and what can be done with its records.

mod diff;
mod progress;
mod reports;
mod spreadsheet;

use crate::arguments::{self, Analysis, Configured, seconds};
use crate::status::Status;
use crate::{Cli, Command, terminal};
use clap::Parser;
use progress::Progress;
use scan::{Engine, Scan, Shard};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use verifier::{Error, Options};

const HELP: &str = "Exit status:
  0  every file has its record, whatever the verdicts
  1  `scan diff` found a verdict that moved
  2  a wrong call, a folder that cannot be written, or no file that could be analysed";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, after_help = HELP)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Folders, git URLs as URL or URL@COMMIT, or manifests that list them
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// Where the records and the report go; a scan that is there is resumed
    #[arg(short, long, value_name = "FOLDER", required = true)]
    output: Option<PathBuf>,
    /// Only the I-th of N parts, counted from 1; `scan merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Analyse on the Dask cluster whose scheduler has this address
    #[arg(long, value_name = "ADDRESS")]
    dask: Option<String>,
    /// The time for each file
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "600")]
    file_timeout: Duration,
    /// The time for each attempt to fetch a repository
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "600")]
    fetch_timeout: Duration,
    /// Analyse again the files whose record is an error
    #[arg(long)]
    retry: bool,
    #[command(flatten)]
    analysis: Analysis,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Join the shards of a scan
    Merge {
        #[arg(value_name = "SHARD", required = true)]
        shards: Vec<PathBuf>,
        /// Where the records and the report go
        #[arg(short, long, value_name = "FOLDER")]
        output: PathBuf,
    },
    /// List the verdicts that differ between two scans
    Diff(diff::Args),
    /// Write report.html and kernels.csv again, from the records that a scan has so far
    Report { folder: PathBuf },
    /// Analyse one file for a cluster, from standard input to standard output
    #[command(hide = true)]
    Task,
}

/// What the `args` of a manifest may hold.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
struct RowArgs {
    #[command(flatten)]
    analysis: Analysis,
}

pub fn run(args: Args) -> Result<Status, Error> {
    match args.action {
        Some(Action::Merge { shards, output }) => {
            let mut progress = Progress::new(0);
            scan::merge(&shards, &output, &mut |event| progress.show(event))?;
            reports::write(&output)
        }
        Some(Action::Diff(args)) => diff::run(args),
        Some(Action::Report { folder }) => reports::write(&folder),
        Some(Action::Task) => {
            let report = serde_json::to_string(&scan::serve_task(std::io::stdin())?).unwrap_or_default();
            terminal::print(&terminal::escape(&report)).map(|()| Status::Success)
        }
        None => run_scan(args),
    }
}

fn run_scan(args: Args) -> Result<Status, Error> {
    let folder = args.output.unwrap_or_default();
    let scan = Scan {
        sources: scan::sources(&args.sources)?,
        options: args.analysis.options(),
        options_with: &options_with,
        folder: &folder,
        shard: args.shard,
        engine: args.dask.map_or(Engine::Local, Engine::Dask),
        file_timeout: args.file_timeout,
        fetch_timeout: args.fetch_timeout,
        retry: args.retry,
    };
    let mut progress = Progress::new(scan.sources.len());
    scan.run(&mut |event| progress.show(event))?;
    drop(progress);
    reports::write(&folder)
}

/// The options of this run, as if the `words` stood after them on its command line.
fn options_with(words: &[String]) -> Result<Options, String> {
    let cause = |error: clap::Error| error.to_string().lines().next().unwrap_or_default().replacen("error: ", "", 1);
    let words: Vec<OsString> = arguments::with_nvcc_spellings(words.iter().map(OsString::from)).collect();
    RowArgs::try_parse_from(&words).map_err(cause)?;
    let mut line: Vec<OsString> = arguments::with_nvcc_spellings(std::env::args_os()).collect();
    let end = line.iter().position(|word| word == "--").unwrap_or(line.len());
    line.splice(end..end, words);
    match Cli::try_parse_from(line).map_err(cause)?.command {
        Command::Scan(args) => Ok(args.analysis.over(&Configured::default(), &[])),
        _ => Err("this is no scan".into()),
    }
}
