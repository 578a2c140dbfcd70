//! Runs a kernel of the calculus: between barriers, one thread after another.

use super::syntax::{Expr, Kernel, Kind, Stmt, Test};
use super::trace::ELEMENT_BYTES;
use super::{Action, Event, Instance, Site, small_number};
use std::collections::BTreeMap;

/// The size of the one block.
pub const THREADS: usize = 3;
const MAX_STEPS: usize = 2000;
const MAX_STORED: i64 = 30;

#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub n: i64,
    /// Chooses the initial memory, the values of `var`, and which thread goes first.
    pub seed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct ThreadRun {
    pub events: Vec<Event>,
    /// What each `let` and `var` bound, by the numbers of all the enclosing iterations.
    pub bindings: BTreeMap<(Site, Vec<u64>), i64>,
}

impl Input {
    pub fn initial(self, array: char, offset: i64) -> i64 {
        small_number((self.seed, array, offset))
    }
}

impl Kernel {
    /// `None` if the run is too long, or its numbers grow too large.
    pub fn run(&self, input: Input) -> Option<[ThreadRun; THREADS]> {
        let mut memory = Memory { input, written: BTreeMap::new(), steps: 0 };
        let start = |tid| Thread { tid, pending: vec![Task::Run(&self.body)], ..Thread::default() };
        let mut threads: [Thread; THREADS] = std::array::from_fn(start);
        while threads.iter().any(|thread| !thread.pending.is_empty()) {
            for turn in 0..THREADS {
                threads[(turn + input.seed as usize) % THREADS].run_phase(&mut memory)?;
            }
        }
        Some(threads.map(|thread| thread.run))
    }
}

struct Memory {
    input: Input,
    written: BTreeMap<(char, i64), i64>,
    steps: usize,
}

/// A part of what a thread has yet to do.
enum Task<'a> {
    Run(&'a [Stmt]),
    Unbind,
    /// Starts the iteration with the value `next`, if there is one.
    Repeat {
        from: i64,
        next: i64,
        to: i64,
        body: &'a [Stmt],
    },
}

#[derive(Default)]
struct Thread<'a> {
    tid: usize,
    /// The next task is the last.
    pending: Vec<Task<'a>>,
    bound: Vec<i64>,
    loops: Vec<(Site, u64)>,
    run: ThreadRun,
}

impl<'a> Thread<'a> {
    /// Runs until a barrier or the end.
    fn run_phase(&mut self, memory: &mut Memory) -> Option<()> {
        while let Some(task) = self.pending.pop() {
            memory.steps = Some(memory.steps + 1).filter(|&steps| steps < MAX_STEPS)?;
            match task {
                Task::Run([]) => {}
                Task::Run([stmt, rest @ ..]) => {
                    self.pending.push(Task::Run(rest));
                    self.step(stmt, memory)?;
                    if matches!(stmt.kind, Kind::Sync) {
                        break;
                    }
                }
                Task::Unbind => drop(self.bound.pop()),
                Task::Repeat { from, next, to, body } if next < to => {
                    self.loops.last_mut()?.1 = (next - from) as u64;
                    self.pending.push(Task::Repeat { from, next: next + 1, to, body });
                    self.enter(next, body);
                }
                Task::Repeat { .. } => drop(self.loops.pop()),
            }
        }
        Some(())
    }

    fn step(&mut self, &Stmt { site, ref kind }: &'a Stmt, memory: &mut Memory) -> Option<()> {
        let input = memory.input;
        let value_of = |expr| self.value(expr, input.n);
        match kind {
            Kind::Let { array, index, body } => {
                let offset = value_of(index) * ELEMENT_BYTES;
                let value = memory.written.get(&(*array, offset)).copied().unwrap_or(input.initial(*array, offset));
                self.record(site, Action::Read(*array), offset, value);
                self.bind(site, value, body);
            }
            Kind::Store { array, index, value } => {
                let (offset, value) = (value_of(index) * ELEMENT_BYTES, value_of(value));
                memory.written.insert((*array, offset), Some(value).filter(|value| value.abs() <= MAX_STORED)?);
                self.record(site, Action::Write(*array), offset, value);
            }
            Kind::If { test, then, otherwise } => {
                let holds = match test {
                    Test::Less(a, b) => value_of(a) < value_of(b),
                    Test::Equal(a, b) => value_of(a) == value_of(b),
                };
                self.pending.push(Task::Run(if holds { then } else { otherwise }));
            }
            Kind::For { from, to, body } => {
                let (from, to) = (value_of(from), value_of(to));
                self.loops.push((site, 0));
                self.pending.push(Task::Repeat { from, next: from, to, body });
            }
            Kind::Var { body } => self.bind(site, small_number((input.seed, self.tid, site, &self.loops)), body),
            Kind::Sync => self.record(site, Action::Sync, 0, 0),
            Kind::Continue => self.end_iteration(),
            Kind::Break => {
                self.end_iteration();
                self.pending.pop();
                self.loops.pop();
            }
            Kind::Return => self.pending.clear(),
        }
        Some(())
    }

    fn value(&self, expr: &Expr, n: i64) -> i64 {
        match expr {
            Expr::Number(number) => *number,
            Expr::Tid => self.tid as i64,
            Expr::N => n,
            Expr::Bound(index) => self.bound[self.bound.len() - 1 - index],
            Expr::Add(a, b) => self.value(a, n) + self.value(b, n),
            Expr::Sub(a, b) => self.value(a, n) - self.value(b, n),
            Expr::Mul(a, factor) => self.value(a, n) * factor,
            Expr::Rem(a, modulus) => self.value(a, n) % modulus,
        }
    }

    fn record(&mut self, site: Site, action: Action, offset: i64, value: i64) {
        self.run.events.push(Event { instance: Instance::new(site, &self.loops), action, offset, value: value as u64 });
    }

    fn bind(&mut self, site: Site, value: i64, body: &'a [Stmt]) {
        self.run.bindings.insert((site, self.loops.iter().map(|&(_, count)| count).collect()), value);
        self.enter(value, body);
    }

    fn enter(&mut self, value: i64, body: &'a [Stmt]) {
        self.bound.push(value);
        self.pending.extend([Task::Unbind, Task::Run(body)]);
    }

    fn end_iteration(&mut self) {
        while let Some(task) = self.pending.pop_if(|task| !matches!(task, Task::Repeat { .. })) {
            if let Task::Unbind = task {
                self.bound.pop();
            }
        }
    }
}
