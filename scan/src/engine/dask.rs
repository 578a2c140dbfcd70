//! Bundles on a Dask cluster, through `python -m faial_rs.cluster`, which knows nothing of what it carries.
//!
//! That process leads, a line of JSON at a time. It asks for a task, and then reads one line or the end of its input;
//! or it tells how a task has ended. It runs each with `faial-rs scan task` on a worker.

use super::{Sink, Supply, local};
use crate::bundle::Bundle;
use crate::cannot;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use verifier::{ANALYSIS_DIGEST, Error, FileReport, Isolation, Pool};

#[derive(Serialize, Deserialize)]
struct Task<B> {
    number: u64,
    /// The [`ANALYSIS_DIGEST`] of the sender.
    analysis: String,
    patience: Duration,
    bundle: B,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Message {
    Next,
    Done {
        number: u64,
        report: Box<FileReport>,
    },
    /// The task itself seems to be at fault, as when every worker that took it died.
    Failed {
        number: u64,
        cause: String,
    },
    /// The cluster cannot be used.
    Fatal(String),
}

fn lost(cause: impl std::fmt::Display) -> Error {
    Error::Environment(format!("--dask: {cause}"))
}

pub(super) fn run(address: &str, pool: Pool, supply: Supply, sink: Sink) -> Result<(), Error> {
    let python = std::env::var_os("FAIAL_PYTHON").filter(|it| !it.is_empty()).unwrap_or("python3".into());
    let mut command = Command::new(&python);
    // With -P, a package in the current folder, which may be a scanned one, does not stand in for ours.
    command.args(["-P", "-m", "faial_rs.cluster", address]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().map_err(|cause| lost(format!("cannot run {}: {cause}", python.display())))?;
    let served = serve(&mut child, pool, supply, sink);
    if served.is_err() {
        let _ = child.kill();
    }
    let status = child.wait().map_err(lost)?;
    match served? {
        true => Ok(()),
        false => Err(lost(format!(
            "{} ended early ({status}); if it lacks faial_rs, run `pip install 'faial-rs[dask]'` or set FAIAL_PYTHON",
            python.display()
        ))),
    }
}

/// Tells whether every task was handed out and has ended.
fn serve(child: &mut Child, pool: Pool, supply: Supply, sink: Sink) -> Result<bool, Error> {
    let (mut tasks, mut under_way) = (child.stdin.take(), 0_i64);
    for line in BufReader::new(child.stdout.take().ok_or(lost("no pipe"))?).lines() {
        match serde_json::from_str(&line.map_err(lost)?).map_err(lost)? {
            Message::Next => match (supply()?, &mut tasks) {
                (Some((number, bundle)), Some(tasks)) => {
                    let task = Task { number, analysis: ANALYSIS_DIGEST.into(), patience: pool.patience, bundle };
                    writeln!(tasks, "{}", serde_json::to_string(&task).map_err(lost)?).map_err(lost)?;
                    under_way += 1;
                }
                _ => tasks = None,
            },
            Message::Done { number, report } => {
                sink(number, *report)?;
                under_way -= 1;
            }
            Message::Failed { number, cause } => {
                sink(number, FileReport { error: Some(cause), ..FileReport::default() })?;
                under_way -= 1;
            }
            Message::Fatal(cause) => return Err(lost(cause)),
        }
    }
    Ok(tasks.is_none() && under_way == 0)
}

/// What a cluster's worker does with one task.
pub fn serve_task(input: impl Read) -> Result<FileReport, Error> {
    let unreadable = |cause| Error::Usage(format!("the input is no task of a scan: {cause}"));
    let task: Task<serde_json::Value> = serde_json::from_reader(BufReader::new(input)).map_err(unreadable)?;
    if task.analysis != ANALYSIS_DIGEST {
        return Err(Error::Environment("this faial-rs is not the same build as the one that runs the scan".into()));
    }
    let bundle: Bundle = serde_json::from_value(task.bundle).map_err(unreadable)?;
    let pool = Pool { jobs: 1, patience: task.patience, ..Pool::new(&bundle.options, Isolation::Workers) };
    let scratch = std::env::temp_dir();
    let scratch = scratch.canonicalize().map_err(cannot("write to", &scratch))?;
    let (mut waiting, mut answer) = (Some((task.number, bundle)), FileReport::default());
    local::run(pool, &scratch, &mut || Ok(waiting.take()), &mut |_, report| {
        answer = report;
        Ok(())
    })?;
    Ok(answer)
}
