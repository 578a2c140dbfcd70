//! Runs a task for each file, so that a crash, a hang or a runaway allocation in libclang or Z3 costs only that file.

mod process;
mod supervisor;

use crate::{Error, Options};
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The passes recurse over syntax and terms. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// Worker processes with limits on time and memory. They are forked, which spares loading the program again, so
    /// no other thread of the caller may be running: a lock that it held would stay locked in the workers.
    Workers,
    /// Threads of this process, which a crash in libclang or Z3 ends.
    InProcess,
}

/// Tells the supervisor that the task has begun another kernel, and is not stuck.
pub(crate) type Pulse<'a> = &'a (dyn Fn() + Sync);

/// Runs inside a pool of threads with large stacks, which rayon's iterators then use.
pub(crate) type Task<'a, T> = &'a (dyn Fn(&Path, Pulse) -> Result<T, Error> + Sync);

/// For each file, in order, the task's result or why there is none. Any error but [`Error::File`] ends the run.
pub(crate) fn map<T: Serialize + DeserializeOwned + Send>(
    files: &[PathBuf],
    options: &Options,
    isolation: Isolation,
    task: Task<T>,
) -> Result<Vec<Result<T, String>>, Error> {
    let jobs = options.jobs.max(1);
    match isolation {
        Isolation::InProcess => {
            thread_pool(jobs)?.install(|| files.par_iter().map(|path| confine(attempt(task, path, &|| ()))).collect())
        }
        Isolation::Workers => {
            let workers = jobs.min(files.len()).max(1);
            // A kernel minds its own time limit; this one is for code that has stopped looking at the clock.
            let silence = options.timeout.saturating_mul(2).saturating_add(Duration::from_secs(10));
            let limits =
                supervisor::Limits { workers, threads: jobs / workers, silence, megabytes: options.memory_megabytes };
            supervisor::map(files, limits, task)
        }
    }
}

/// The error is a noun phrase for the user.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("an internal error: {}", message.unwrap_or("no message"))
    })
}

fn attempt<T>(task: Task<T>, path: &Path, pulse: Pulse) -> Result<T, Error> {
    catch_panic(|| task(path, pulse)).unwrap_or_else(|cause| Err(failure(path, &format!("met {cause}"))))
}

fn failure(path: &Path, what_happened: &str) -> Error {
    Error::File(format!("the analysis of {} {what_happened}", path.display()))
}

/// Separates the errors of one file from those of the run.
fn confine<T>(result: Result<T, Error>) -> Result<Result<T, String>, Error> {
    match result {
        Err(Error::File(cause)) => Ok(Err(cause)),
        other => other.map(Ok),
    }
}

fn thread_pool(threads: usize) -> Result<rayon::ThreadPool, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|cause| Error::Environment(format!("cannot start {threads} threads: {cause}; try fewer --jobs")))
}
