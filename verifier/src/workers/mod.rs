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
pub(crate) type Task<'a, R, T> = &'a (dyn Fn(&R, Pulse) -> Result<T, Error> + Sync);

/// Takes a request, with its result or why there is none. An error of its own ends the run.
pub(crate) type Sink<'a, R, T> = &'a mut dyn FnMut(R, Result<T, String>) -> Result<(), Error>;

/// Where files are analysed, and under which limits.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub isolation: Isolation,
    pub jobs: usize,
    /// How many requests there will be, or any number from `jobs` up.
    pub files: usize,
    /// The longest time with no pulse.
    pub silence: Duration,
    /// The longest time for a request.
    pub patience: Duration,
    pub megabytes: u64,
}

impl Pool {
    pub fn new(options: &Options, isolation: Isolation) -> Pool {
        // A kernel minds its own time limit; this one is for code that has stopped looking at the clock.
        let silence = options.timeout.saturating_mul(2).saturating_add(Duration::from_secs(10));
        let (jobs, megabytes) = (options.jobs.max(1), options.memory_megabytes);
        Pool { isolation, jobs, files: usize::MAX, silence, patience: Duration::MAX, megabytes }
    }

    fn workers(self) -> usize {
        self.jobs.min(self.files).max(1)
    }

    /// Each request comes with the file that it is about. Workers take them as they are needed, and results come as
    /// they are ready. Any error but [`Error::File`] ends the run.
    pub(crate) fn run<R: Message, T: Message>(
        self,
        requests: impl Iterator<Item = (PathBuf, R)>,
        task: Task<R, T>,
        sink: Sink<R, T>,
    ) -> Result<(), Error> {
        if self.isolation == Isolation::Workers {
            return supervisor::run(requests, self, task, sink);
        }
        let requests: Vec<(PathBuf, R)> = requests.collect();
        let attempts = || requests.par_iter().map(|(_, request)| attempt(task, request, &|| ())).collect();
        let answers: Vec<Answer<T>> = thread_pool(self.jobs)?.install(attempts);
        let mut answered = requests.into_iter().zip(answers);
        answered.try_for_each(|((path, request), answer)| sink(request, confine(&path, answer)?))
    }
}

/// What can be sent to a worker, or back.
pub(crate) trait Message: Serialize + DeserializeOwned + Send + Sync {}

impl<T: Serialize + DeserializeOwned + Send + Sync> Message for T {}

/// The outer error says what happened to the analysis, as a predicate.
type Answer<T> = Result<Result<T, Error>, String>;

/// Whether the task on this thread may keep more than one core busy.
pub(crate) fn has_several_threads() -> bool {
    rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1
}

/// Side by side if a thread of the pool is free. Outside a pool, rayon's own threads would have too little stack.
pub(crate) fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    if has_several_threads() { rayon::join(first, second) } else { (first(), second()) }
}

/// The error is a noun phrase for the user.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("an internal error: {}", message.unwrap_or("no message"))
    })
}

fn attempt<R, T>(task: Task<R, T>, request: &R, pulse: Pulse) -> Answer<T> {
    catch_panic(|| task(request, pulse)).map_err(|cause| format!("met {cause}"))
}

/// Separates the errors of one file from those of the run.
fn confine<T>(path: &Path, answer: Answer<T>) -> Result<Result<T, String>, Error> {
    match answer {
        Err(fate) => Ok(Err(format!("the analysis of {} {fate}", path.display()))),
        Ok(Err(Error::File(cause))) => Ok(Err(cause)),
        Ok(other) => other.map(Ok),
    }
}

fn thread_pool(threads: usize) -> Result<rayon::ThreadPool, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|cause| Error::Environment(format!("cannot start {threads} threads: {cause}; try fewer --jobs")))
}
