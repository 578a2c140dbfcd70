//! All the launches of one kernel: how many are checked, and the one report that they make.

use super::allowance::Allowance;
use super::{Checked, ContractError, limits, questions, safe_if, without_site};
use crate::replay::{self, Suspect};
use crate::{Alarm, Check, GapKind, KernelReport, KernelTimings, Options, Verdict, timed, workers};
use jaminan::{Kernel, Program};
use protocol::Protocol;
use solver::Questions;
use std::time::Instant;

const MAX_FAILED_LAUNCHES: usize = 8;
/// What the launches with no proof may cost before the rest are left unchecked, once there are two.
const WORK_FOR_FAILED_LAUNCHES: u64 = 6_000_000;

/// What the prover found for each launch of a kernel.
pub(super) struct Proofs {
    pub launches: Vec<Checked>,
    /// No site can be reached, so the kernel was checked as one that has none.
    pub ignores_sites: bool,
    pub allowance: Allowance,
    /// Preconditions of other instances of its template, which are tried before any search.
    pub precedents: Vec<String>,
    pub seconds: f64,
}

/// Fails only if every launch does: a site that contradicts the contract is never reached.
pub(super) fn check_launches(
    protocols: Vec<Protocol>,
    questions: &Questions,
    options: &Options,
) -> Result<Vec<Checked>, ContractError> {
    let deadline = Instant::now().checked_add(options.timeout);
    let (mut launches, mut failure): (Vec<Checked>, _) = (Vec::new(), None);
    for protocol in protocols {
        let failed = launches.iter().filter(|earlier| !earlier.findings.race_gaps.is_empty() || earlier.has_race());
        let (failures, wasted) = (failed.clone().count(), failed.map(Checked::work).sum::<u64>());
        let is_spent = failures >= MAX_FAILED_LAUNCHES || failures >= 2 && wasted > WORK_FOR_FAILED_LAUNCHES;
        if let Some(last) = launches.last_mut().filter(|_| is_spent) {
            let cause = format!("further launches were not checked, since {failures} had no proof");
            last.findings.gaps.push(jaminan::Gap::new(GapKind::Limit, protocol.span, cause));
            break;
        }
        let is_past_proof = questions.is_past_proof || failures > 0;
        match Checked::with_split_barriers(
            deadline,
            protocol,
            &Questions { is_past_proof, ..questions.clone() },
            options,
        ) {
            Ok(checked) => launches.push(checked),
            Err(error) => failure = Some(error),
        }
    }
    failure.filter(|_| launches.is_empty()).map_or(Ok(launches), Err)
}

impl Proofs {
    pub fn new(
        program: &Program,
        kernel: &Kernel,
        protocols: Vec<Protocol>,
        options: &Options,
        allowance: Allowance,
    ) -> Result<Proofs, ContractError> {
        let start = Instant::now();
        let Allowance { proof, is_past_proof, .. } = allowance;
        let questions = &Questions { allowance: proof, is_past_proof, ..questions(options) };
        let (launches, ignores_sites) = match check_launches(protocols, questions, options) {
            Ok(launches) => (launches, false),
            Err(_) => (check_launches(vec![without_site(program, kernel, options, &[])?], questions, options)?, true),
        };
        Ok(Proofs {
            launches,
            ignores_sites,
            allowance,
            precedents: Vec::new(),
            seconds: start.elapsed().as_secs_f64(),
        })
    }

    /// The alarms are replayed in `kernel`, while preconditions are looked for.
    pub fn report(&self, program: &Program, kernel: &Kernel, options: &Options) -> KernelReport {
        let mut timings = KernelTimings { proof: self.seconds, ..KernelTimings::default() };
        let launch = options.checks.contains(&Check::Launch).then(|| limits::check(program, kernel, options));
        let assemble = |with_replay| {
            let mut report = self.of_launches(program, kernel, options, with_replay);
            launch.iter().for_each(|of_sites| report.absorb(of_sites.clone()));
            report.settle(&options.checks);
            report
        };
        let has_replay = options.replay && self.launches.iter().any(|checked| !checked.findings.alarms.is_empty());
        let mut infer = || {
            let mut plain = assemble(false);
            timed(&mut timings.preconditions, || safe_if::infer(self, program, kernel, options, &mut plain));
            plain
        };
        let mut replay = || timed(&mut timings.replay, || assemble(true));
        let report = match (options.infer_preconditions, has_replay) {
            (true, true) => {
                let (plain, replayed) = workers::join(infer, replay);
                safe_if::carry_over(&plain, replayed)
            }
            (true, false) => infer(),
            (false, true) => replay(),
            (false, false) => assemble(false),
        };
        KernelReport { timings: options.timings.then_some(timings), ..report }
    }

    fn of_launches(&self, program: &Program, kernel: &Kernel, options: &Options, with_replay: bool) -> KernelReport {
        let mut report = KernelReport::of_kernel(program, kernel);
        for checked in &self.launches {
            let replay = |mut suspects: Vec<Suspect>| {
                // No replay makes a potential alarm more than confirmed, and only the most certain is reported.
                let is_settled = |alarm: &Alarm| {
                    alarm.certainty == Verdict::Potential
                        && report.alarms.iter().any(|known| known.is_like(alarm) && known.certainty < alarm.certainty)
                };
                suspects.retain(|suspect| !is_settled(&suspect.alarm));
                replay::replay(program, kernel, &checked.protocol, options, suspects)
            };
            report.absorb(if with_replay {
                checked.report(options, replay)
            } else {
                checked.report(options, unreplayed)
            });
        }
        KernelReport { approximation: report.approximation.filter(|_| kernel.body.is_ok()), ..report }
    }
}

pub(super) fn unreplayed(suspects: Vec<Suspect>) -> Vec<Alarm> {
    suspects.into_iter().map(|suspect| suspect.alarm).collect()
}
