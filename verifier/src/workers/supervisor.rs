//! Hands files to worker processes and watches them, from one thread, so that it can always fork a replacement.
//!
//! A request is the number of a file on a line. The worker answers with an empty line for each pulse, then its result
//! as one line of JSON.

use super::process::{self, Process};
use super::{Task, attempt, confine, failure, thread_pool};
use crate::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) workers: usize,
    /// In each worker.
    pub(super) threads: usize,
    /// The longest time with no pulse.
    pub(super) silence: Duration,
    pub(super) megabytes: u64,
}

/// A worker and the file that it is on.
struct Assignment {
    process: Process,
    file: usize,
    received: Vec<u8>,
    last_heard: Instant,
}

enum Progress<T> {
    Working,
    Done(Result<T, Error>),
    /// What happened to the worker, as a predicate.
    Lost(String),
}

pub(super) fn map<T: Serialize + DeserializeOwned + Send>(
    files: &[PathBuf],
    limits: Limits,
    task: Task<T>,
) -> Result<Vec<Result<T, String>>, Error> {
    let mut results: Vec<Option<Result<T, String>>> = files.iter().map(|_| None).collect();
    let (mut waiting, mut busy, mut idle) = (0..files.len(), Vec::new(), Vec::new());
    loop {
        for file in waiting.by_ref().take(limits.workers - busy.len()) {
            let process = idle.pop().map_or_else(|| Process::fork(|socket| serve(socket, files, limits, task)), Ok);
            let process = process.map_err(|cause| Error::Environment(format!("cannot start a worker: {cause}")))?;
            busy.push(Assignment::new(process, file));
        }
        if busy.is_empty() {
            return Ok(results.into_iter().flatten().collect());
        }
        let ready = process::poll(busy.iter().map(|assignment| &assignment.process), TICK);
        for (mut assignment, ready) in std::mem::take(&mut busy).into_iter().zip(ready) {
            let file = assignment.file;
            match if ready { assignment.receive() } else { assignment.enforce(limits) } {
                Progress::Working => busy.push(assignment),
                Progress::Lost(fate) => results[file] = Some(confine(Err(failure(&files[file], &fate)))?),
                Progress::Done(result) => {
                    // libclang survives some of its crashes, but in what state is not known; and memory that one file
                    // left behind must not count against the next.
                    let is_lean = assignment.process.megabytes().is_none_or(|used| used < limits.megabytes / 4);
                    idle.extend((result.is_ok() && is_lean).then_some(assignment.process));
                    results[file] = Some(confine(result)?);
                }
            }
        }
    }
}

impl Assignment {
    fn new(process: Process, file: usize) -> Assignment {
        // If the worker is dead, reading from it will tell.
        let _ = (&process.socket).write_all(format!("{file}\n").as_bytes());
        Assignment { process, file, received: Vec::new(), last_heard: Instant::now() }
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Progress<T> {
        let mut chunk = [0; 1 << 16];
        match self.process.socket.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Progress::Working,
            Ok(0) | Err(_) => {
                let status = self.process.end().map_or(String::new(), |status| format!(" ({status})"));
                return Progress::Lost(format!("crashed{status}, most likely inside libclang or Z3"));
            }
            Ok(count) => self.received.extend(&chunk[..count]),
        }
        self.last_heard = Instant::now();
        if !self.received.ends_with(b"}\n") {
            return Progress::Working;
        }
        serde_json::from_slice(&self.received)
            .map_or_else(|cause| Progress::Lost(format!("gave a garbled answer: {cause}")), Progress::Done)
    }

    fn enforce<T>(&self, Limits { silence, megabytes, .. }: Limits) -> Progress<T> {
        if self.last_heard.elapsed() > silence {
            Progress::Lost(format!("made no progress in {} s and was stopped; raise --timeout", silence.as_secs()))
        } else if self.process.megabytes().is_some_and(|used| used > megabytes) {
            Progress::Lost(format!("used more than {megabytes} MB and was stopped; raise --memory-limit"))
        } else {
            Progress::Working
        }
    }
}

/// The life of a worker.
fn serve<T: Serialize + Send>(socket: &UnixStream, files: &[PathBuf], limits: Limits, task: Task<T>) {
    let pool = thread_pool(limits.threads);
    // If the supervisor has gone, so has the next request.
    let send = |line: &str| drop({ socket }.write_all(format!("{line}\n").as_bytes()));
    for file in BufReader::new(socket).lines().map_while(|line| line.ok()?.parse::<usize>().ok()) {
        let result = (pool.as_ref().map_err(Error::clone))
            .and_then(|pool| pool.install(|| attempt(task, &files[file], &|| send(""))));
        let Ok(answer) = serde_json::to_string(&result) else { return };
        send(&answer);
    }
}
