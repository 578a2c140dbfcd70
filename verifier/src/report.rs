//! What a run found. Every output format, and the exit status, derive from these types; the JSON is their serde form.

mod access;
mod alarm;
mod extras;
mod fix;
mod gap;
mod illustration;
mod verdict;
mod witness;

pub use access::{Access, AccessKind, Approximation};
pub use alarm::{Alarm, Cause, Code, Level};
pub(crate) use extras::timed;
pub use extras::{Acceptance, FileTimings, KernelTimings};
pub use fix::*;
pub use gap::{Gap, GapKind};
pub use illustration::{Element, Excerpts, Footprint, Neighbour, SourceLine, Stance, Touch};
pub use verdict::{Check, Verdict};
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
