//! The verdicts that differ between two scans.
//!
//! A kernel is known by its source, its file and its name or instance, and not by its line, which any edit moves.

use crate::{FileName, Record, Results};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use verifier::{Check, Error, Verdict};

#[derive(Debug, Serialize)]
pub struct Move {
    #[serde(flatten)]
    pub file: FileName,
    /// `None` where the file itself has gained or lost an error.
    pub kernel: Option<String>,
    pub before: Standing,
    pub after: Standing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "state", rename_all = "kebab-case")]
pub enum Standing {
    Absent,
    Error,
    /// Of a file with no error.
    Analysed,
    Checked {
        verdicts: BTreeMap<Check, Verdict>,
        has_precondition: bool,
    },
}

/// The files of `old` come first, then those that only `new` has. Two scans of one source each are compared whatever
/// it is called in them.
pub fn diff(old: &Results, new: &Results, sink: &mut dyn FnMut(Move) -> Result<(), Error>) -> Result<(), Error> {
    let (old_source, new_source) = only_source(old)?.zip(only_source(new)?).unzip();
    let in_other = |record: &Record, source: &Option<String>| FileName {
        source: source.clone().unwrap_or(record.source.clone()),
        path: record.file.path.clone(),
    };
    for before in old.records() {
        let before = before?;
        let name = in_other(&before, &new_source);
        moves(&name, Some(&before), new.record(&name)?.as_ref()).try_for_each(&mut *sink)?;
    }
    for after in new.records() {
        let after = after?;
        if old.lines.get(&in_other(&after, &old_source).key())?.is_none() {
            moves(&after.name(), None, Some(&after)).try_for_each(&mut *sink)?;
        }
    }
    Ok(())
}

fn only_source(results: &Results) -> Result<Option<String>, Error> {
    let mut only = None;
    for entry in results.lines.entries() {
        let source = entry?.0.split('\0').next().unwrap_or_default().to_owned();
        if *only.get_or_insert(source.clone()) != source {
            return Ok(None);
        }
    }
    Ok(only)
}

fn moves(file: &FileName, before: Option<&Record>, after: Option<&Record>) -> impl Iterator<Item = Move> {
    let [file_before, file_after] = [before, after].map(|record| match record {
        Some(record) if record.file.error.is_some() => Standing::Error,
        Some(_) => Standing::Analysed,
        None => Standing::Absent,
    });
    let has_error = file_before == Standing::Error || file_after == Standing::Error;
    let of_file = has_error.then(|| (None, file_before.clone(), file_after.clone()));
    let (before, after) = (kernels(before), kernels(after));
    let standing = |kernels: &Kernels, key, of_file: &Standing| {
        kernels.get(key).cloned().unwrap_or(if *of_file == Standing::Error {
            Standing::Error
        } else {
            Standing::Absent
        })
    };
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let of_kernels: Vec<_> = (keys.into_iter())
        .map(|key| (Some(key.0.clone()), standing(&before, key, &file_before), standing(&after, key, &file_after)))
        .collect();
    let changed = of_file.into_iter().chain(of_kernels).filter(|(_, before, after)| before != after);
    changed.map(|(kernel, before, after)| Move { file: file.clone(), kernel, before, after })
}

/// By title, and by position among the overloads that share it.
type Kernels = BTreeMap<(String, usize), Standing>;

fn kernels(record: Option<&Record>) -> Kernels {
    let (mut kernels, mut counts) = (Kernels::new(), BTreeMap::new());
    for kernel in record.iter().flat_map(|record| &record.file.kernels) {
        let position = *counts.entry(kernel.title()).and_modify(|count| *count += 1).or_insert(0);
        let (verdicts, has_precondition) = (kernel.verdicts.clone(), kernel.safe_if.is_some());
        kernels.insert((kernel.title().into(), position), Standing::Checked { verdicts, has_precondition });
    }
    kernels
}
