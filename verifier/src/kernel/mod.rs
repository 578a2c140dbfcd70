//! From one kernel to its report: inference, phases, queries, then replay.

mod alarm;
mod allowance;
mod bounds;
mod breaches;
mod experience;
mod launches;
mod limits;
mod memo;
mod proofs;
mod safe_if;
mod share;
mod split;

pub(crate) use bounds::{note_alignment, note_size};
pub(crate) use breaches::breaches;
pub(crate) use launches::{protocols, without_site};
pub(crate) use share::check_equal_instances;

use crate::replay::Suspect;
use crate::workers;
use crate::{Access, Alarm, Approximation, Check, Gap, KernelReport, Level, Location, Options};
use allowance::Allowance;
use approx::{Analysis, Dependence};
use jaminan::{Kernel, Program};
use proofs::{Proofs, check_launches, unreplayed};
use protocol::Protocol;
use protocol::phases::{self, Flow};
use solver::{Findings, Questions};
use std::time::Instant;

/// What inferring and encoding one term costs, and what any launch does, in the solver's units.
const WORK_FOR_A_TERM: u64 = 20;
const WORK_FOR_A_LAUNCH: u64 = 100_000;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ContractError {
    #[error(transparent)]
    Assumption(#[from] protocol::BadAssumption),
    #[error("the assumptions about `{kernel}` contradict each other: {}", assumptions.join("; "))]
    Contradiction { kernel: String, assumptions: Vec<String> },
    #[error("{0}")]
    Simulation(String),
}

/// A protocol, with all that the passes found.
struct Checked {
    protocol: Protocol,
    flow: Flow,
    analysis: Analysis,
    findings: Findings,
    /// The places of barriers that diverge only in that whole warps take different arms.
    split: Vec<jaminan::Span>,
}

/// One report for all the kernel's launches.
pub(crate) fn check_kernel(
    program: &Program,
    kernel: &Kernel,
    options: &Options,
) -> Result<Vec<KernelReport>, ContractError> {
    let options = &options.for_kernel(program, kernel);
    let (protocols, allowance) = (protocols(program, kernel, options)?, Allowance::of(program, kernel));
    Ok(vec![Proofs::new(program, kernel, protocols, options, allowance)?.report(program, kernel, options)])
}

/// The launches of one kernel. With no code to run, its alarms are not replayed.
pub(crate) fn check_protocols(protocols: Vec<Protocol>, options: &Options) -> Result<KernelReport, ContractError> {
    let launches = check_launches(protocols, &questions(options), options)?;
    let mut reports = launches.iter().map(|checked| checked.report(options, unreplayed));
    let mut report = reports.next().unwrap_or_default();
    reports.for_each(|other| report.absorb(other));
    report.gaps.push(limits::no_site(report.location.clone()));
    report.settle(&options.checks);
    Ok(report)
}

pub(crate) fn show_phases(protocol: Protocol, options: &Options) -> Result<String, ContractError> {
    let questions = Questions { race_levels: Vec::new(), ..questions(options) };
    let Checked { mut protocol, flow, findings, .. } = Checked::new(protocol, &questions, options)?;
    Ok(phases::describe(&mut protocol, &flow, |barrier| findings.uniform.contains(&barrier)))
}

pub(crate) fn show_smt(protocol: Protocol, options: &Options) -> Result<String, ContractError> {
    let checked = Checked::new(protocol, &Questions { record: true, ..questions(options) }, options)?;
    Ok(format!("; kernel {}\n{}", checked.protocol.name, checked.findings.queries.join("(reset)\n")))
}

pub(crate) fn questions(options: &Options) -> Questions {
    let race_levels = match options.level {
        _ if !options.checks.contains(&Check::Race) => Vec::new(),
        Level::Block => vec![phases::Level::Block],
        Level::Grid => vec![phases::Level::Grid],
        Level::All => vec![phases::Level::Block, phases::Level::Grid],
    };
    let [bounds, overflow] = [Check::Bounds, Check::Overflow].map(|check| options.checks.contains(&check));
    let needs = bounds && options.infer_preconditions;
    let (lock_step, has_second_core) = (options.warp_sync, workers::has_several_threads());
    Questions { race_levels, bounds, needs, overflow, lock_step, has_second_core, ..Questions::default() }
}

fn work_to_infer(protocol: &Protocol) -> u64 {
    WORK_FOR_A_TERM * protocol.terms.count() as u64
}

fn approximation(dependence: Dependence) -> Approximation {
    Approximation::new(dependence.control, dependence.data)
}

impl Checked {
    fn new(protocol: Protocol, questions: &Questions, options: &Options) -> Result<Checked, ContractError> {
        Checked::until(Instant::now().checked_add(options.timeout), protocol, questions)
    }

    fn until(
        deadline: Option<Instant>,
        mut protocol: Protocol,
        questions: &Questions,
    ) -> Result<Checked, ContractError> {
        let key = memo::Key::of(&protocol, questions);
        let flow = Flow::of(&mut protocol);
        let analysis = Analysis::new(&protocol);
        if let Some((terms, findings)) = key.as_ref().and_then(memo::Key::recall) {
            return Ok(Checked {
                protocol: Protocol { terms, ..protocol },
                flow,
                analysis,
                findings,
                split: Vec::new(),
            });
        }
        match solver::with_ladder(deadline, |ladder| solver::check(&mut protocol, &flow, &analysis, questions, ladder))
        {
            Ok(findings) => {
                if let Some(key) = key.filter(|_| deadline.is_none_or(|deadline| Instant::now() < deadline)) {
                    key.remember(&protocol.terms, &findings);
                }
                Ok(Checked { protocol, flow, analysis, findings, split: Vec::new() })
            }
            Err(solver::Contradiction) => {
                Err(ContractError::Contradiction { kernel: protocol.name, assumptions: protocol.assumptions })
            }
        }
    }

    fn work(&self) -> u64 {
        WORK_FOR_A_LAUNCH + work_to_infer(&self.protocol) + self.findings.work
    }

    fn has_race(&self) -> bool {
        self.findings.alarms.iter().any(|alarm| alarm.defect == solver::Defect::Race)
    }

    fn location(&self, span: jaminan::Span) -> Location {
        Location::new(&self.protocol.files, span)
    }

    fn report(&self, options: &Options, replay: impl FnOnce(Vec<Suspect>) -> Vec<Alarm>) -> KernelReport {
        let Checked { protocol, flow, analysis, findings, .. } = self;
        let mut report = KernelReport::of_protocol(protocol);
        report.approximation = Some(approximation(analysis.of_kernel(protocol, flow)));
        report.assumptions.extend(self.standing_assumptions(options));
        let gap = |gap| Gap::new(&protocol.files, gap);
        report.gaps.extend(findings.gaps.iter().map(gap));
        report.gaps.extend(findings.race_gaps.iter().map(|cause| gap(cause).only(Check::Race)));
        report.gaps.extend(findings.divergence_gaps.iter().map(|cause| gap(cause).only(Check::Divergence)));
        report.gaps.extend(findings.bounds_gaps.iter().map(|cause| gap(cause).only(Check::Bounds)));
        report.gaps.extend(findings.overflow_gaps.iter().map(|cause| gap(cause).only(Check::Overflow)));
        self.list_arrays(options, &mut report);
        let suspects = findings.alarms.iter().map(|finding| self.suspect(finding));
        report.alarms = replay(suspects.filter(|suspect| options.checks.contains(&suspect.alarm.check)).collect());
        report.accesses.extend(flow.accesses().map(|(event, access)| Access {
            location: self.location(access.span),
            array: protocol.array(access.array).name.clone(),
            kind: access.kind.into(),
            approximation: approximation(analysis.of_event(flow, event)),
        }));
        report.settle(&options.checks);
        report
    }

    /// What the options and our own policies add to the protocol's assumptions.
    fn standing_assumptions(&self, options: &Options) -> Vec<String> {
        let in_parameters =
            self.protocol.arrays.iter().filter(|array| array.space == jaminan::Space::Global && !array.untraced);
        let sentences = [
            (in_parameters.count() > 1).then(|| "pointer parameters do not alias".to_owned()),
            Some("signed arithmetic does not overflow, and 32-bit indices stay below 2^31".to_owned()),
            self.claims_alignment().then(|| "arrays start at addresses that are aligned for their vectors".to_owned()),
            self.findings.has_benign_writes.then(|| "writes that store one value do not race".to_owned()),
            options.warp_sync.map(|size| format!("warps of {size} threads run in lock step")),
            (options.level == Level::Block).then(|| "races between blocks are not checked".to_owned()),
            (options.level == Level::Grid).then(|| "races inside a block are not checked".to_owned()),
        ];
        sentences.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_barrier_that_the_budget_does_not_reach_is_not_proved() {
        let source = "__global__ void k(int *a, int n) { if (threadIdx.x < n) __syncthreads(); a[threadIdx.x] = 1; }";
        let (program, options) =
            (frontend::parse_source("k.cu", source, &Default::default()).unwrap(), Options::default());
        let findings = |allowance| {
            let protocol = protocols(&program, &program.kernels[0], &options).unwrap().remove(0);
            Checked::until(None, protocol, &Questions { allowance, ..Questions::default() }).unwrap().findings
        };
        assert_eq!(findings(None).alarms.len(), 1);
        let starved = findings(Some(0));
        assert!(starved.alarms.is_empty() && starved.uniform.is_empty());
        assert_eq!(starved.divergence_gaps.len(), 1);
    }
}
