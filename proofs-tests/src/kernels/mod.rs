//! Generates whole CUDA kernels, and holds the verifier, the simulator and a native compiler against each other.
//!
//! A seed alone decides a kernel and its contract. Most kernels are safe patterns with a slip or two in an index, a
//! guard, a step or a barrier. Whether that is a defect is for the simulator to say, on every launch of the contract.

mod contract;
mod grammar;
mod judge;
mod native;
mod observe;
mod shrink;
mod tally;

pub use tally::Tally;

use contract::Contract;
use native::Trial;
use observe::{Observed, Sample, Unfit};
use simulator::Simulator;
use std::ops::Range;
use std::{fmt, io};
use verifier::KernelReport;

const LIBRARY: &str = include_str!("rules/library.cuh");
const FILE: &str = "generated.cu";
/// Marks a kernel whose results depend on the order of its atomics.
const UNORDERED: &str = "// in any order";
const INCLUDES: &str = "#include <cooperative_groups/memcpy_async.h>\n#include <cooperative_groups/reduce.h>\n\
    #include <cooperative_groups/scan.h>\n#include <cub/block/block_reduce.cuh>\n#include <cub/block/block_scan.cuh>\n\
    #include <cuda/atomic>\n#include <cuda_pipeline.h>\nnamespace cg = cooperative_groups;\n";
#[cfg(test)]
const PARAMETERS: &str = "unsigned *out, unsigned *aux, unsigned *res, const int *in, int n, unsigned m";

/// Kernels that share a contract and a parse. A short run needs many contracts, and a long one few parses.
const EARLY_BATCH: u64 = 10;
const LATE_BATCH: u64 = 50;
const EARLY_SEEDS: u64 = 3000;
/// Kernels that share a native compilation.
const NATIVE_BATCH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// `proved`, but the simulator shows a defect.
    WrongProof,
    /// Two accesses race, and the report has neither an alarm for them nor a gap.
    MissedPair,
    /// The prover was certain of a defect that the simulator does not show.
    WrongAlarm,
    NotReplayed,
    OutputsDiffer,
    /// The kernel could not be lowered, run or checked.
    Failed,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
}

impl FaultKind {
    fn because(self, detail: impl fmt::Display) -> Fault {
        Fault { kind: self, detail: detail.to_string() }
    }
}

/// One kernel, with its contract.
#[derive(Clone, Debug)]
pub struct Case {
    pub seed: u64,
    contract: Contract,
    text: String,
}

#[derive(Clone, Debug)]
pub struct Disagreement {
    pub case: Case,
    pub fault: Fault,
}

struct Examined {
    observed: Observed,
    report: KernelReport,
    samples: Vec<Sample>,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        Case::under(Contract::new(batch_of(seed).start / EARLY_BATCH), seed)
    }

    /// One that compiles natively as it stands.
    pub fn plain(seed: u64) -> Case {
        Case::under(Contract::new(batch_of(seed).start / EARLY_BATCH).plain(), seed)
    }

    fn under(contract: Contract, seed: u64) -> Case {
        let text = grammar::kernel(seed, &format!("k{seed}"), &contract.tags(), &contract.requires());
        Case { seed, contract, text }
    }

    fn with_text(&self, text: &str) -> Case {
        Case { text: text.to_owned(), ..self.clone() }
    }

    fn name(&self) -> String {
        format!("k{}", self.seed)
    }

    fn judge(&self, examined: &Examined) -> Result<(), Fault> {
        judge::judge(&examined.report, &examined.observed, !self.contract.open_grid)
    }

    /// Checks this kernel alone; natively too, if asked.
    fn fault(&self, natively: bool) -> Option<Fault> {
        let examined = match examine(std::slice::from_ref(self)).pop()? {
            Ok(examined) => examined?,
            Err(fault) => return Some(fault),
        };
        if !natively {
            return self.judge(&examined).err();
        }
        native::check(&[Trial { case: self.clone(), samples: examined.samples }]).ok()?.pop()?.err()
    }
}

impl Disagreement {
    /// A smaller kernel with a fault of the same kind.
    pub fn shrunk(&self) -> Disagreement {
        let kind = self.fault.kind;
        let fault = |case: &Case| case.fault(kind == FaultKind::OutputsDiffer).filter(|fault| fault.kind == kind);
        // Nearly any cut makes a kernel fail to compile.
        let fails = |text: &str| kind != FaultKind::Failed && fault(&self.case.with_text(text)).is_some();
        let case = self.case.with_text(&shrink::shrink(&self.case.text, fails));
        Disagreement { fault: fault(&case).unwrap_or_else(|| self.fault.clone()), case }
    }
}

fn batch_of(seed: u64) -> Range<u64> {
    let size = if seed < EARLY_SEEDS { EARLY_BATCH } else { LATE_BATCH };
    let start = seed - seed % size;
    start..start.saturating_add(size)
}

fn defines(contract: &Contract) -> String {
    contract.macros().map(|(name, value)| format!("#define {name} {value}\n")).concat()
}

/// The cases share a contract.
fn source(cases: &[Case]) -> String {
    let contract = &cases[0].contract;
    let kernel = |case: &Case| shrink::indented(&case.text) + &contract.site(&case.name()).unwrap_or_default();
    let kernels: String = cases.iter().map(kernel).collect();
    let includes = if contract.has_libraries { INCLUDES } else { "" };
    format!("// faial-rs check {FILE} {contract}\n{includes}{}{LIBRARY}{kernels}", defines(contract))
}

/// A whole file, whose first line gives the options.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&source(std::slice::from_ref(self)))
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}: {:?}: {}\n{}", self.case.seed, self.fault.kind, self.fault.detail, self.case)
    }
}

/// For each case of one batch; `None` for a kernel with undefined behaviour.
fn examine(cases: &[Case]) -> Vec<Result<Option<Examined>, Fault>> {
    let (source, contract) = (source(cases), &cases[0].contract);
    let program = frontend::parse_source(FILE, &source, &frontend::Options::default());
    let simulated: Vec<_> = cases
        .iter()
        .map(|case| simulate(program.as_ref().map_err(|error| FaultKind::Failed.because(error))?, case))
        .collect();
    let fit = cases.iter().zip(&simulated).filter(|(_, simulated)| matches!(simulated, Ok(Some(_))));
    let options = verifier::Options { kernels: fit.map(|(case, _)| case.name()).collect(), ..contract.options() };
    let report = std::cell::LazyCell::new(|| verifier::check_source(FILE, &source, &options));
    let report_of = |case: &Case| {
        let report = report.as_ref().map_err(|error| FaultKind::Failed.because(error))?;
        let found = report.kernels().find(|kernel| kernel.name == case.name());
        found.cloned().ok_or_else(|| FaultKind::Failed.because(format!("no report: {:?}", report.files[0].error)))
    };
    let complete = |(case, simulated): (&Case, Result<_, Fault>)| match simulated? {
        Some((observed, samples)) => Ok(Some(Examined { observed, report: report_of(case)?, samples })),
        None => Ok(None),
    };
    cases.iter().zip(simulated).map(complete).collect()
}

fn simulate(program: &jaminan::Program, case: &Case) -> Result<Option<(Observed, Vec<Sample>)>, Fault> {
    let kernel = program.kernels.iter().find(|kernel| kernel.name == case.name());
    let kernel = kernel.ok_or_else(|| FaultKind::Failed.because("the frontend lost the kernel"))?;
    let simulator = Simulator::new(program, kernel).map_err(|gap| FaultKind::Failed.because(gap.detail))?;
    match observe::observe(&simulator, &case.contract) {
        Ok(observed) if case.contract.has_libraries || case.text.contains(UNORDERED) || observed.stray.is_some() => {
            Ok(Some((observed, Vec::new())))
        }
        Ok(observed) => Ok(Some((observed, observe::samples(&simulator, &case.contract)))),
        Err(Unfit::Undefined) => Ok(None),
        Err(Unfit::Stopped(ending)) => Err(FaultKind::Failed.because(ending)),
    }
}

/// Checks the kernels of these seeds, and hands over each disagreement as it is found. Fails if there is no compiler.
pub fn check(seeds: Range<u64>, mut found: impl FnMut(Disagreement)) -> io::Result<Tally> {
    let (mut tally, mut trials, mut disagreements) = (Tally::default(), Vec::new(), 0);
    let mut note = |case: &Case, result: Result<(), Fault>| {
        if let Err(fault) = result {
            disagreements += 1;
            found(Disagreement { case: case.clone(), fault });
        }
    };
    let mut next = seeds.start;
    while next < seeds.end {
        let batch = next..seeds.end.min(batch_of(next).end);
        next = batch.end;
        let cases: Vec<Case> = batch.map(Case::new).collect();
        for (examined, case) in examine(&cases).into_iter().zip(cases) {
            match examined {
                Ok(Some(examined)) => {
                    note(&case, case.judge(&examined));
                    let Examined { observed, report, samples } = examined;
                    tally.add(case.seed, &report, &observed);
                    trials.extend((!samples.is_empty()).then_some(Trial { case, samples }));
                }
                Ok(None) => tally.discarded += 1,
                Err(fault) => note(&case, Err(fault)),
            }
        }
        if trials.len() >= NATIVE_BATCH || next == seeds.end {
            tally.native += trials.len() as u64;
            native::check(&trials)?
                .into_iter()
                .zip(trials.drain(..))
                .for_each(|(result, trial)| note(&trial.case, result));
        }
    }
    Ok(Tally { disagreements, ..tally })
}
