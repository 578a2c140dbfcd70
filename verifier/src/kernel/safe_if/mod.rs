//! Preconditions under which an alarm is excluded, or the whole kernel proved.
//!
//! [`candidates`] are guesses, and nothing rests on them. What is reported has passed two tests: a [`trial`], which is
//! the ordinary check with one more assumption, and the probes against [`vacuity`]. The [`search`] joins the three.

mod budget;
mod candidates;
mod clause;
mod pool;
mod search;
mod trial;
mod vacuity;

use super::{Checked, Proofs, launches, without_site};
use crate::{Check, KernelReport, Options, Verdict};
use candidates::Source;
use jaminan::{Kernel, Program};
use pool::Pool;
use protocol::phases::Flow;
use search::{Goal, Search};
use std::time::Instant;
use trial::{Outcome, Trials, identity};
use vacuity::Probes;

/// Clauses are drawn from so many of the launches that have no proof.
const MAX_SOURCES: usize = 2;

pub(super) fn infer(proofs: &Proofs, program: &Program, kernel: &Kernel, options: &Options, report: &mut KernelReport) {
    let is_dear = |checked: &Checked| checked.findings.work > proofs.allowance.dearest_to_search;
    if report.verdict() == Verdict::Proved || proofs.precedents.is_empty() && proofs.launches.iter().any(is_dear) {
        return;
    }
    let start = Outcome::of(&proofs.launches, options);
    if start.obstacles.iter().all(|(obstacle, _)| start.is_hopeless(obstacle.check)) {
        return;
    }
    let deadline = Instant::now().checked_add(options.timeout / 2);

    // With no site, each parameter is a symbol of its own, and the clauses suit every caller.
    let has_sites = !proofs.ignores_sites && has_sites(program, kernel);
    let open = has_sites.then(|| without_site(program, kernel, options, &[]).ok()).flatten();
    let open = open.map(|mut protocol| (Flow::of(&mut protocol), protocol));
    let failed =
        proofs.launches.iter().filter(|checked| !Outcome::of(std::slice::from_ref(checked), options).is_proof());
    let flows = open.iter().map(|(flow, protocol)| (protocol, flow));
    let flows = flows.chain(failed.take(MAX_SOURCES).map(|checked| (&checked.protocol, &checked.flow)));
    let sources = flows.map(|(protocol, flow)| Source::new(kernel, protocol, flow)).collect();
    let probes = proofs.launches.iter().map(|checked| Probes::new(checked, options, deadline)).collect();

    let trials = Trials { proofs, program, kernel, options, deadline, work: 0 };
    let mut search = Search::new(Pool::new(sources, probes), trials, start);
    // Trials do not repeat the checks of sites and of barriers' use.
    let is_tried = |check: &Check| !matches!(check, Check::Launch | Check::RedundantBarrier);
    let may_be_proved = report.verdicts.iter().all(|(check, &verdict)| is_tried(check) || verdict == Verdict::Proved);
    if may_be_proved && let Some(safe_if) = search.follow(&proofs.precedents) {
        report.alarms.iter_mut().for_each(|alarm| alarm.safe_if = Some(safe_if.clone()));
        report.safe_if = Some(safe_if);
        return;
    }
    search.grow();
    let mut safe_if = search.least(Goal::Proof).filter(|_| may_be_proved).map(|set| search.pool.text(&set));
    for alarm in &mut report.alarms {
        let Some(concern) = search.concerns.iter().position(|concern| concern.obstacle.is_alarm(alarm)) else {
            continue;
        };
        alarm.safe_if = search.least(Goal::Exclusion(concern)).map(|set| search.pool.text(&set));
        if alarm.safe_if.is_none() && search.concerns[concern].obstacle.is_at_barrier() {
            safe_if = None;
        }
    }
    for alarm in report.alarms.iter_mut().filter(|alarm| alarm.safe_if.is_none()) {
        alarm.safe_if.clone_from(&safe_if);
    }
    report.safe_if = safe_if;
}

/// A report after replay, with the preconditions of another on the same proofs.
pub(super) fn carry_over(plain: &KernelReport, mut replayed: KernelReport) -> KernelReport {
    for alarm in &mut replayed.alarms {
        let own = plain.alarms.iter().find(|own| own.check == alarm.check && identity(own) == identity(alarm));
        alarm.safe_if = own.map_or(&plain.safe_if, |own| &own.safe_if).clone();
    }
    KernelReport { safe_if: plain.safe_if.clone(), ..replayed }
}

fn has_sites(program: &Program, kernel: &Kernel) -> bool {
    launches::target(program, kernel).is_some_and(|target| program.sites.iter().any(|site| site.key == target.key))
}
