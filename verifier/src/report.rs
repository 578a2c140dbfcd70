//! What a run found. Every output format, and the exit status, derive from these types; the JSON is their serde form.

mod extras;
mod fix;
mod gap;
mod illustration;
mod witness;

pub(crate) use extras::timed;
pub use extras::{Acceptance, FileTimings, KernelTimings};
pub use fix::*;
pub use gap::{Gap, GapKind};
pub use illustration::{Element, Excerpts, Footprint, Neighbour, SourceLine, Stance, Touch};
pub use witness::{Action, Iteration, ParamValue, Thread, Witness};

use jaminan::{Kernel, Program, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// Of the JSON format.
    pub version: u32,
    pub files: Vec<FileReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileReport {
    pub path: String,
    /// Why the file could not be analysed.
    pub error: Option<String>,
    pub warnings: Vec<String>,
    /// What was worked out from the file's surroundings, as sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub kernels: Vec<KernelReport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timings: Option<FileTimings>,
    /// The lines of source round the places of the alarms.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub excerpts: Excerpts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KernelReport {
    /// Unqualified, with no template arguments.
    pub name: String,
    pub instance: Option<String>,
    pub location: Location,
    /// `None` where there is no protocol.
    pub approximation: Option<Approximation>,
    /// Set by [`KernelReport::settle`] alone.
    pub verdicts: BTreeMap<Check, Verdict>,
    pub assumptions: Vec<String>,
    /// Arrays whose size is not known, if bounds were checked.
    #[serde(rename = "unsized")]
    pub unsized_arrays: Vec<String>,
    /// For some of those, a count of elements that is proved enough, in C.
    pub needs: BTreeMap<String, String>,
    /// The arrays in shared, global and constant memory whose sizes are known, if bounds were checked.
    #[serde(rename = "sized")]
    pub sized_arrays: Vec<String>,
    /// An inferred precondition under which every check is proved.
    pub safe_if: Option<String>,
    /// Edits after which the kernel was checked again.
    pub fix: Option<Fix>,
    /// The template arguments are a guess.
    pub guessed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guess_accepted: Option<Acceptance>,
    pub gaps: Vec<Gap>,
    pub alarms: Vec<Alarm>,
    pub accesses: Vec<Access>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timings: Option<KernelTimings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    Race,
    Divergence,
    Bounds,
    RedundantBarrier,
    /// Index arithmetic that leaves 32 bits.
    Overflow,
    /// A launch site beyond CUDA's limits.
    Launch,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A defect whatever memory holds.
    True,
    /// A defect for some memory contents, reproduced in the simulator.
    Confirmed,
    /// Neither excluded nor reproduced.
    Potential,
    /// A gap, or a spent budget.
    Unknown,
    Proved,
}

/// Whether control (C) and indices (D) are independent (I) of inexact values, or depend (D) on them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Approximation {
    Cidi,
    Cddi,
    Cidd,
    Cddd,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Alarm {
    pub check: Check,
    pub code: Code,
    /// `True`, `Confirmed` or `Potential`.
    pub certainty: Verdict,
    /// The simulator showed the defect.
    pub replayed: bool,
    pub approximation: Approximation,
    /// `Block` or `Grid`: whether the two threads share a block.
    pub level: Level,
    pub array: Option<String>,
    /// Where each thread of the witness is, in their order. A thread that has no place of its own is left out.
    pub locations: Vec<Location>,
    /// Why a potential alarm is not certain.
    pub hangs_on: Vec<Cause>,
    /// The memory contents that a confirmed alarm needs: `idx[0] = idx[1] = 0`.
    pub input: Vec<String>,
    /// A command that shows the defect again.
    pub repeat: Option<String>,
    pub witness: Witness,
    /// An inferred precondition under which this defect is excluded.
    pub safe_if: Option<String>,
    /// Edits after which this alarm is gone.
    pub fix: Option<Fix>,
    /// What else a reader should know, as sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Acceptance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub footprint: Option<Footprint>,
}

/// A kind of defect. The names are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    Race,
    /// A race but for a release, which the other thread does not acquire.
    MissingAcquire,
    BarrierDivergence,
    /// Whole warps wait at barriers in different arms of a branch.
    SplitBarrier,
    WarpDivergence,
    OutOfBounds,
    /// A vector access at an offset that is no multiple of its alignment.
    Misaligned,
    RedundantBarrier,
    IndexOverflow,
    LaunchLimit,
}

/// The pairs of threads that are meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// Of one block.
    Block,
    /// Of different blocks.
    Grid,
    #[default]
    All,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    pub location: Location,
    /// A noun phrase: "a value read from `map`".
    pub cause: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Access {
    pub location: Location,
    pub array: String,
    pub kind: AccessKind,
    pub approximation: Approximation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum AccessKind {
    Read,
    Write,
    AtomicRead,
    AtomicUpdate,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: String,
    /// Counted from 1; 0 for the file as a whole.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
    /// In bytes.
    pub length: u32,
}

impl Report {
    pub fn new(files: Vec<FileReport>) -> Report {
        Report { version: 1, files }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &KernelReport> {
        self.files.iter().flat_map(|file| &file.kernels)
    }
}

impl KernelReport {
    /// Names the kernel, and says nothing of it yet.
    pub fn of_kernel(program: &Program, kernel: &Kernel) -> KernelReport {
        KernelReport {
            name: kernel.name.clone(),
            instance: kernel.instance.clone(),
            location: Location::new(&program.files, kernel.span),
            guessed: kernel.guessed,
            ..KernelReport::default()
        }
    }

    /// Names a protocol's kernel by its title, and takes over its assumptions.
    pub fn of_protocol(protocol: &protocol::Protocol) -> KernelReport {
        let template = protocol.name.split_once('<').map(|(name, _)| name);
        KernelReport {
            name: template.unwrap_or(&protocol.name).to_owned(),
            instance: template.map(|_| protocol.name.clone()),
            location: Location::new(&protocol.files, protocol.span),
            assumptions: protocol.assumptions.clone(),
            ..KernelReport::default()
        }
    }

    /// The instance, or else the plain name.
    pub fn title(&self) -> &str {
        self.instance.as_deref().unwrap_or(&self.name)
    }

    /// Adds what another launch of the kernel gave. Of two alarms at the same places, the more certain stays.
    pub(crate) fn absorb(&mut self, other: KernelReport) {
        self.approximation = self.approximation.into_iter().chain(other.approximation).reduce(Approximation::join);
        for assumption in other.assumptions {
            if !self.assumptions.contains(&assumption) {
                self.assumptions.push(assumption);
            }
        }
        for alarm in other.alarms {
            match self.alarms.iter_mut().find(|known| known.is_like(&alarm)) {
                Some(known) if alarm.certainty < known.certainty => *known = alarm,
                Some(_) => {}
                None => self.alarms.push(alarm),
            }
        }
        for name in other.unsized_arrays {
            let need = other.needs.get(&name);
            if !self.unsized_arrays.contains(&name) {
                self.needs.extend(need.map(|need| (name.clone(), need.clone())));
                self.unsized_arrays.push(name);
            } else if self.needs.get(&name) != need {
                self.needs.remove(&name);
            }
        }
        for name in other.sized_arrays {
            if !self.sized_arrays.contains(&name) {
                self.sized_arrays.push(name);
            }
        }
        self.sized_arrays.retain(|name| !self.unsized_arrays.contains(name));
        self.gaps.extend(other.gaps);
        self.accesses.extend(other.accesses);
    }

    /// Keeps what bears on `checks`, puts it in a stable order, and derives the verdicts from it.
    pub fn settle(&mut self, checks: &[Check]) {
        self.alarms.retain(|alarm| checks.contains(&alarm.check));
        self.alarms.sort_by(|a, b| (a.certainty, &a.locations, a.code).cmp(&(b.certainty, &b.locations, b.code)));
        self.gaps.iter_mut().for_each(|gap| gap.checks.retain(|check| checks.contains(check)));
        self.gaps.retain(|gap| !gap.checks.is_empty());
        self.gaps.sort();
        self.gaps.dedup();
        self.accesses.sort();
        self.accesses.dedup();
        self.verdicts = checks.iter().map(|&check| (check, Verdict::of(check, &self.alarms, &self.gaps))).collect();
    }

    /// The worst of the verdicts.
    pub fn verdict(&self) -> Verdict {
        self.verdicts.values().copied().min().unwrap_or(Verdict::Unknown)
    }
}

impl Verdict {
    /// The only way to a proof: no alarm of the check, and no gap that affects it.
    pub fn of(check: Check, alarms: &[Alarm], gaps: &[Gap]) -> Verdict {
        let alarms = alarms.iter().filter(|alarm| alarm.check == check).map(|alarm| alarm.certainty);
        let gap = gaps.iter().any(|gap| gap.checks.contains(&check)).then_some(Verdict::Unknown);
        alarms.map(|certainty| certainty.min(Verdict::Potential)).chain(gap).min().unwrap_or(Verdict::Proved)
    }
}

impl Check {
    pub const ALL: [Check; 6] =
        [Check::Race, Check::Divergence, Check::Bounds, Check::RedundantBarrier, Check::Overflow, Check::Launch];
    /// Those that run unless others are chosen.
    pub const DEFAULT: [Check; 3] = [Check::Race, Check::Divergence, Check::Bounds];
}

impl Code {
    pub const ALL: [Code; 10] = [
        Code::Race,
        Code::MissingAcquire,
        Code::BarrierDivergence,
        Code::SplitBarrier,
        Code::WarpDivergence,
        Code::OutOfBounds,
        Code::Misaligned,
        Code::RedundantBarrier,
        Code::IndexOverflow,
        Code::LaunchLimit,
    ];

    pub fn check(self) -> Check {
        match self {
            Code::Race | Code::MissingAcquire => Check::Race,
            Code::OutOfBounds | Code::Misaligned => Check::Bounds,
            Code::RedundantBarrier => Check::RedundantBarrier,
            Code::IndexOverflow => Check::Overflow,
            Code::LaunchLimit => Check::Launch,
            Code::BarrierDivergence | Code::SplitBarrier | Code::WarpDivergence => Check::Divergence,
        }
    }
}

impl Alarm {
    /// One of a block that hangs on nothing, and has not been replayed.
    pub fn new(code: Code, certainty: Verdict, locations: Vec<Location>, witness: Witness) -> Alarm {
        Alarm {
            check: code.check(),
            code,
            certainty,
            replayed: false,
            approximation: Approximation::Cddd,
            level: Level::Block,
            array: None,
            locations,
            hangs_on: Vec::new(),
            input: Vec::new(),
            repeat: None,
            witness,
            safe_if: None,
            fix: None,
            notes: Vec::new(),
            accepted: None,
            footprint: None,
        }
    }

    /// Whether the two are about the same places, in either order.
    pub fn is_like(&self, other: &Alarm) -> bool {
        let is_reversed = || self.code == Code::Race && self.locations.iter().eq(other.locations.iter().rev());
        (self.code, &self.array) == (other.code, &other.array) && (self.locations == other.locations || is_reversed())
    }
}

impl Approximation {
    fn join(self, other: Approximation) -> Approximation {
        if self == other || self.min(other) == Approximation::Cidi { self.max(other) } else { Approximation::Cddd }
    }

    pub fn new(control_dependent: bool, data_dependent: bool) -> Approximation {
        match (control_dependent, data_dependent) {
            (false, false) => Approximation::Cidi,
            (true, false) => Approximation::Cddi,
            (false, true) => Approximation::Cidd,
            (true, true) => Approximation::Cddd,
        }
    }
}

impl From<protocol::AccessKind> for AccessKind {
    fn from(kind: protocol::AccessKind) -> AccessKind {
        match kind {
            protocol::AccessKind::Read => AccessKind::Read,
            protocol::AccessKind::Write => AccessKind::Write,
            protocol::AccessKind::AtomicRead(_) => AccessKind::AtomicRead,
            protocol::AccessKind::AtomicUpdate(_) => AccessKind::AtomicUpdate,
        }
    }
}

impl Location {
    /// `files` is the table that the span's file is an index into.
    pub fn new(files: &[String], span: Span) -> Location {
        let path = files.get(span.file.0 as usize).cloned().unwrap_or_default();
        Location { path, line: span.line, column: span.column, length: span.length }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.path),
            line => write!(f, "{}:{line}:{}", self.path, self.column),
        }
    }
}

/// Text calls each of these what JSON does.
macro_rules! display_as_serialized {
    ($($name:ty),+) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )+};
}

display_as_serialized!(Check, Verdict, Approximation, Code, Level);
