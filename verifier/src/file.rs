//! From one input to its report: its kernels side by side in threads, then the passes over them all.

use crate::join::{Imports, Links};
use crate::kernel::{self, ContractError};
use crate::names::Names;
use crate::unit::{Contents, Unit};
use crate::workers::{self, Pulse};
use crate::{
    Check, Error, FileReport, Gap, GapKind, KernelReport, Options, builds, contract, excerpts, fix, redundant, timed,
};
use jaminan::{Kernel, Program};
use protocol::Protocol;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What a command does with each kernel.
#[derive(Clone, Copy)]
pub(crate) struct Analysis<'a> {
    pub(crate) of_kernel: &'a OfKernel<'a>,
    /// Reports, by position, for the kernels that need no work of their own.
    pub(crate) of_equals: fn(&Program, &Options, Pulse) -> BTreeMap<usize, KernelReport>,
    pub(crate) of_protocol: fn(Vec<Protocol>, &Options) -> Result<KernelReport, ContractError>,
    /// What follows once all the kernels of a file have their reports, which it gets in order.
    pub(crate) of_file: fn(Subject, &mut [KernelReport], fix::Reload),
}

type OfKernel<'a> = dyn Fn(&Program, &Kernel, &Options) -> Result<Vec<KernelReport>, ContractError> + Sync + 'a;

pub(crate) const CHECK: Analysis<'static> = Analysis {
    of_kernel: &kernel::check_kernel,
    of_equals: kernel::check_equal_instances,
    of_protocol: kernel::check_protocols,
    of_file: check_whole_file,
};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub(crate) report: FileReport,
    /// `None` if the file could not be analysed.
    pub(crate) names: Option<Names>,
    pub(crate) links: Links,
    /// The files that were read, and the names of the headers that were missing.
    pub(crate) read: BTreeSet<String>,
    pub(crate) missing: BTreeSet<String>,
    /// The name and file of each configured contract that has a kernel here.
    pub(crate) contracts: BTreeSet<(String, Option<std::path::PathBuf>)>,
    /// The path and line of each `#if` arm that is for another architecture.
    pub(crate) unbuilt: BTreeSet<(String, u32)>,
}

/// Parses one input.
pub(crate) type Load<'a> = &'a (dyn Fn(&Path, &Options, &Imports) -> Result<Unit, Error> + Sync);

/// One parsed file, for the passes that look at all its kernels together.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) program: &'a Program,
    /// The kernels that the options leave out.
    pub(crate) unselected: &'a [Kernel],
    pub(crate) options: &'a Options,
    pub(crate) pulse: Pulse<'a>,
}

/// A report for each kernel whose contract can be met, with no pass over the whole file.
pub(crate) fn check_program(program: &Program, options: &Options, pulse: Pulse) -> Vec<Option<KernelReport>> {
    // These are trials, which nobody sees.
    let options = &Options { illustrate: false, ..options.clone() };
    let settled = |result: Result<Vec<KernelReport>, String>| {
        let mut report = result.ok()?.pop()?;
        report.settle(&options.checks);
        Some(report)
    };
    CHECK.run_on_program(program, options, pulse).into_iter().map(settled).collect()
}

fn check_whole_file(subject: Subject, reports: &mut [KernelReport], reload: fix::Reload) {
    for (kernel, report) in subject.program.kernels.iter().zip(&mut *reports) {
        let contracts = contract::of_kernel(subject.program, kernel, subject.options).unwrap_or_default();
        let breaches = kernel::breaches(subject.program, kernel, &contracts, subject.options, report);
        report.safe_if.take_if(|_| !breaches.is_empty());
        report.gaps.extend(breaches);
        report.assumptions.extend(contracts.iter().map(|it| format!("the contract in {} holds", it.origin)));
        (subject.pulse)();
    }
    if subject.options.checks.contains(&Check::RedundantBarrier) {
        redundant::check(subject, reports);
    }
    if subject.options.propose_fixes {
        // A fault in the search costs the fixes, and no verdict.
        let _ = workers::catch_panic(|| fix::propose(subject, reports, reload));
    }
}

impl<'a> Subject<'a> {
    /// Each with whether it is selected.
    pub(crate) fn all_kernels(self) -> impl Iterator<Item = (&'a Kernel, bool)> {
        let selected = self.program.kernels.iter().map(|kernel| (kernel, true));
        selected.chain(self.unselected.iter().map(|kernel| (kernel, false)))
    }

    /// Of those that have code, the first of each template.
    pub(crate) fn first_instances(self) -> impl Iterator<Item = (&'a Kernel, bool)> {
        let mut seen = BTreeSet::new();
        self.all_kernels().filter(move |(kernel, _)| kernel.body.is_ok() && seen.insert(kernel.span))
    }

    /// The launch that the options describe is that of the selected kernels, and says nothing of the others.
    pub(crate) fn options_for(self, is_selected: bool) -> Options {
        let options = self.options.clone();
        match is_selected {
            true => options,
            false => Options {
                sizes: Vec::new(),
                aliases: Vec::new(),
                shared_bytes: None,
                block_dim: None,
                grid_dim: None,
                params: Vec::new(),
                assumptions: Vec::new(),
                ..options
            },
        }
    }
}

impl Analysis<'_> {
    /// For each build of the input.
    pub(crate) fn run_on_input(
        self,
        path: &Path,
        given: &Options,
        imports: &Imports,
        load: Load,
        pulse: Pulse,
    ) -> Result<Outcome, Error> {
        let (mut outcomes, mut programs) = (Vec::new(), Vec::new());
        for options in builds::each(given) {
            pulse();
            let unit = load(path, &options, imports)?;
            let digest = (!given.other_builds.is_empty()).then(|| builds::digest(&unit)).flatten();
            let reload = |texts: Vec<(String, Vec<u8>)>| {
                let mut options = options.clone();
                options.frontend.edited.retain(|(path, _)| texts.iter().all(|(other, _)| other != path));
                options.frontend.edited.extend(texts);
                load(path, &options, imports).ok()
            };
            let equal = programs.iter().position(|earlier| digest.is_some() && *earlier == digest);
            let known = equal.map(|at| &outcomes[at]).map(|outcome: &Outcome| &outcome.report);
            let outcome = self.run_on_unit(path, unit, &options, known, pulse, &reload);
            outcomes.push(outcome);
            programs.push(digest);
        }
        let mut outcome = builds::merge(outcomes, given);
        if given.illustrate {
            outcome.report.excerpts = excerpts::of(&outcome.report, given);
        }
        Ok(outcome)
    }

    fn run_on_program(
        self,
        program: &Program,
        options: &Options,
        pulse: Pulse,
    ) -> Vec<Result<Vec<KernelReport>, String>> {
        let equals = (self.of_equals)(program, options, pulse);
        let report = |(position, kernel)| match equals.get(&position) {
            Some(report) => Ok(vec![report.clone()]),
            None => {
                guarded(KernelReport::of_kernel(program, kernel), pulse, || (self.of_kernel)(program, kernel, options))
            }
        };
        program.kernels.par_iter().enumerate().map(report).collect()
    }

    /// `known` is the report of another build that gave the same program.
    fn run_on_unit(
        self,
        path: &Path,
        unit: Unit,
        given: &Options,
        known: Option<&FileReport>,
        pulse: Pulse,
        reload: fix::Reload,
    ) -> Outcome {
        let report = match known {
            Some(known) => FileReport { timings: given.timings.then_some(unit.timings), ..known.clone() },
            None => FileReport { path: path.display().to_string(), ..self.report(&unit, given, pulse, reload) },
        };
        let mut outcome = Outcome { report, names: Some(unit.names), links: unit.links, ..Outcome::default() };
        if let Contents::Program(program) = unit.contents {
            let kernels = || program.kernels.iter().chain(&unit.unselected);
            let used = given.contracts.iter().filter(|contract| kernels().any(|it| contract.is_for(&program, it)));
            outcome.contracts.extend(used.map(|contract| (contract.kernel.clone(), contract.file.clone())));
            outcome.read.extend(program.read);
            outcome.missing.extend(program.missing_headers);
            outcome.unbuilt.extend(program.unbuilt);
        }
        outcome
    }

    fn report(self, unit: &Unit, given: &Options, pulse: Pulse, reload: fix::Reload) -> FileReport {
        let (Unit { contents, unselected, options, .. }, mut timings) = (unit, unit.timings);
        let results: Vec<_> = timed(&mut timings.kernels, || match contents {
            Contents::Program(program) => self.run_on_program(program, options, pulse),
            Contents::Protocols(protocols) => (protocols.par_chunk_by(|a, b| (&a.name, a.span) == (&b.name, b.span)))
                .map(|launches| {
                    let blank = KernelReport::of_protocol(&launches[0]);
                    guarded(blank, pulse, || (self.of_protocol)(launches.to_vec(), options).map(|report| vec![report]))
                })
                .collect(),
        });
        let (mut kernels, mut errors, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(reports) => kernels.extend(reports),
                Err(error) => errors.push(error),
            }
        }
        kernels.iter_mut().for_each(|kernel| kernel.settle(&options.checks));
        match contents {
            Contents::Program(program) => {
                let note = |folder| format!("missing headers were found in the repository, as with -I {folder}");
                notes.extend(program.found_folders.iter().map(note));
                if errors.is_empty() {
                    let subject = Subject { program, unselected, options, pulse };
                    timed(&mut timings.fixes, || (self.of_file)(subject, &mut kernels, reload));
                } else {
                    redundant::leave_open(
                        &mut kernels,
                        "another kernel of the file could not be checked",
                        "mend the error that is reported for the file",
                    );
                }
            }
            Contents::Protocols(_) => redundant::leave_open(
                &mut kernels,
                "a protocol does not say which barriers are one in the source",
                "check the CUDA source",
            ),
        }
        for kernel in &mut kernels {
            kernel.assumptions.extend_from_slice(&unit.notes);
            kernel.settle(&options.checks);
        }
        let mut warnings = options.shape_warnings();
        warnings.retain(|warning| !given.shape_warnings().contains(warning));
        warnings.extend_from_slice(&unit.warnings);
        let (error, timings) = ((!errors.is_empty()).then(|| errors.join("; ")), options.timings.then_some(timings));
        FileReport { error, warnings, notes, kernels, timings, ..FileReport::default() }
    }
}

impl Outcome {
    pub(crate) fn of_error(path: &Path, cause: String) -> Outcome {
        let report = FileReport { path: path.display().to_string(), error: Some(cause), ..FileReport::default() };
        Outcome { report, ..Outcome::default() }
    }
}

/// A panic becomes a gap of `blank`, the kernel's empty report.
fn guarded(
    mut blank: KernelReport,
    pulse: Pulse,
    analyse: impl FnOnce() -> Result<Vec<KernelReport>, ContractError>,
) -> Result<Vec<KernelReport>, String> {
    pulse();
    match workers::catch_panic(analyse) {
        Ok(result) => result.map_err(|error| format!("{}: {error}", blank.location)),
        Err(cause) => {
            let remedy = "this is a fault in faial-rs: please report it, with the kernel".into();
            blank.gaps.push(Gap { remedy, ..Gap::at(blank.location.clone(), GapKind::Unsupported, cause) });
            Ok(vec![blank])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;

    #[test]
    fn a_panic_costs_one_kernel() {
        let of_kernel = &|program: &Program, kernel: &Kernel, _: &Options| {
            assert!(kernel.name != "first", "lost the thread");
            Ok(vec![KernelReport::of_kernel(program, kernel)])
        };
        let (source, options) = ("__global__ void first() {}\n__global__ void second() {}", Options::default());
        let load: Load = &|_, _, _| Unit::of_source("k.cu", source, &options);
        let analysis = Analysis { of_kernel, ..CHECK };
        let outcome = analysis.run_on_input(Path::new("k.cu"), &options, &Imports::default(), load, &|| ()).unwrap();
        let kernels = &outcome.report.kernels;
        assert_eq!(kernels.iter().map(KernelReport::verdict).collect::<Vec<_>>(), [Verdict::Unknown, Verdict::Proved]);
        assert_eq!(kernels[0].gaps[0].cause, "an internal error: lost the thread");
    }
}
