//! Hands requests to worker processes and watches them, from one thread, so that it can always fork a replacement.
//!
//! A request is a line of JSON. The worker answers with an empty line for each pulse, then its result as another.

use super::process::{self, Process};
use super::{Answer, Message, Pool, Sink, Task, attempt, confine, thread_pool};
use crate::Error;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(50);

const RUNAWAY: &str = "; unless a macro or a template expands without bound, raise";

/// A worker and the request that it is on.
struct Assignment<R> {
    process: Process,
    path: PathBuf,
    request: R,
    received: Vec<u8>,
    started: Instant,
    last_heard: Instant,
}

pub(super) fn run<R: Message, T: Message>(
    mut waiting: impl Iterator<Item = (PathBuf, R)>,
    pool: Pool,
    task: Task<R, T>,
    sink: Sink<R, T>,
) -> Result<(), Error> {
    let (mut busy, mut idle) = (Vec::new(), Vec::new());
    loop {
        for (path, request) in waiting.by_ref().take(pool.workers() - busy.len()) {
            let process = idle.pop().map_or_else(|| Process::fork(|socket| serve(socket, pool, task)), Ok);
            let process = process.map_err(|cause| Error::Environment(format!("cannot start a worker: {cause}")))?;
            busy.push(Assignment::new(process, path, request));
        }
        if busy.is_empty() {
            return Ok(());
        }
        let ready = process::poll(busy.iter().map(|assignment| &assignment.process), TICK);
        for (mut assignment, ready) in std::mem::take(&mut busy).into_iter().zip(ready) {
            let answer = ready.then(|| assignment.receive()).flatten();
            let Some(answer) = answer.or_else(|| assignment.overstep(pool).map(Err)) else {
                busy.push(assignment);
                continue;
            };
            // libclang survives some of its crashes, but in what state is not known; and memory that one file left
            // behind must not count against the next.
            let is_lean = assignment.process.megabytes().is_none_or(|used| used < pool.megabytes / 4);
            idle.extend((matches!(answer, Ok(Ok(_))) && is_lean).then_some(assignment.process));
            sink(assignment.request, confine(&assignment.path, answer)?)?;
        }
    }
}

impl<R: Message> Assignment<R> {
    fn new(process: Process, path: PathBuf, request: R) -> Assignment<R> {
        // If the worker is dead, or ends for want of a request, reading from it will tell.
        let _ = writeln!(&process.socket, "{}", serde_json::to_string(&request).unwrap_or_default());
        Assignment { process, path, request, received: Vec::new(), started: Instant::now(), last_heard: Instant::now() }
    }

    /// `None` while the worker is still at it.
    fn receive<T: Message>(&mut self) -> Option<Answer<T>> {
        let mut chunk = [0; 1 << 16];
        match self.process.socket.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return None,
            Ok(0) | Err(_) => {
                let status = self.process.end().map_or(String::new(), |status| format!(" ({status})"));
                return Some(Err(format!("crashed{status}, most likely inside libclang or Z3")));
            }
            Ok(count) => self.received.extend(&chunk[..count]),
        }
        self.last_heard = Instant::now();
        let answer = self.received.ends_with(b"}\n").then(|| serde_json::from_slice(&self.received))?;
        Some(answer.unwrap_or_else(|cause| Err(format!("gave a garbled answer: {cause}"))))
    }

    /// The limit that the worker has passed, as a predicate.
    fn overstep(&self, Pool { silence, patience, megabytes, .. }: Pool) -> Option<String> {
        if self.last_heard.elapsed() > silence {
            Some(format!("made no progress in {} s and was stopped{RUNAWAY} --timeout", silence.as_secs()))
        } else if self.started.elapsed() > patience {
            Some(format!("took more than {} s and was stopped; raise --file-timeout", patience.as_secs_f32()))
        } else {
            let is_greedy = self.received.last().is_none_or(|&byte| byte == b'\n')
                && self.process.megabytes().is_some_and(|used| used > megabytes);
            is_greedy.then(|| format!("used more than {megabytes} MB and was stopped{RUNAWAY} --memory-limit"))
        }
    }
}

/// The life of a worker.
fn serve<R: Message, T: Message>(socket: &UnixStream, pool: Pool, task: Task<R, T>) {
    let threads = thread_pool(pool.jobs / pool.workers());
    // If the supervisor has gone, so has the next request.
    let send = |line: &str| drop({ socket }.write_all(format!("{line}\n").as_bytes()));
    for request in BufReader::new(socket).lines().map_while(|line| serde_json::from_str::<R>(&line.ok()?).ok()) {
        let answer = match &threads {
            Ok(threads) => threads.install(|| attempt(task, &request, &|| send(""))),
            Err(error) => Ok(Err(error.clone())),
        };
        let Ok(answer) = serde_json::to_string(&answer) else { return };
        send(&answer);
    }
}
