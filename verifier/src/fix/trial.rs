//! Checks a marked protocol with some of its marks as barriers, and without the rest.

use super::change::Barrier;
use super::marked::{Marked, SiteId, site_of};
use crate::file::Subject;
use crate::{Check, Options, kernel};
use approx::Analysis;
use jaminan::{Kernel, Scope, Space, Span, Type};
use protocol::phases::{EventId, Flow};
use protocol::{AccessKind, Protocol, Step, SyncKind};
use solver::{Findings, Questions};
use std::collections::BTreeMap;
use std::time::Instant;

/// What an event costs outside Z3, in Z3's units.
const WORK_FOR_AN_EVENT: u64 = 4_000;
const WORK_FOR_A_TRIAL: u64 = 300_000;

pub(super) type Chosen = BTreeMap<SiteId, Barrier>;

pub(super) struct Budget<'a> {
    pub(super) spent: u64,
    allowance: u64,
    deadline: Option<Instant>,
    pub(super) subject: Subject<'a>,
}

/// The marked protocol of one launch of a kernel.
pub(super) struct Launch {
    pub(super) protocol: Protocol,
    pub(super) flow: Flow,
}

impl<'a> Budget<'a> {
    pub(super) fn new(allowance: u64, subject: Subject<'a>) -> Budget<'a> {
        Budget { spent: 0, allowance, deadline: Instant::now().checked_add(subject.options.timeout), subject }
    }

    fn is_spent(&self) -> bool {
        self.spent >= self.allowance || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Launch {
    pub(super) fn all(marked: &Marked, kernel: &Kernel, options: &Options, budget: &mut Budget) -> Vec<Launch> {
        (budget.subject.pulse)();
        let options = &Options { checks: vec![Check::Race, Check::Divergence], ..options.clone() };
        let launch = |mut protocol| Launch { flow: Flow::of(&mut protocol), protocol };
        let launches: Vec<Launch> =
            kernel::protocols(&marked.program, kernel, options).into_iter().flatten().map(launch).collect();
        budget.spent +=
            launches.iter().map(|launch| launch.flow.events.len() as u64 * WORK_FOR_AN_EVENT / 4).sum::<u64>();
        launches
    }

    /// Whether a barrier may order something that no race would show: atomics, or a flag.
    pub(super) fn may_signal(&self) -> bool {
        self.flow.accesses().any(|(_, access)| {
            access.kind.atomic_scope().is_some()
                || access.volatile && self.protocol.array(access.array).space == Space::Global
        })
    }

    pub(super) fn remove_barriers(&mut self, spans: &[Span]) {
        self.edit(&mut |step| !matches!(step, Step::Sync(sync) if spans.contains(&sync.span)));
    }

    pub(super) fn make_atomic(&mut self, spans: &[Span]) {
        self.edit(&mut |step| {
            if let Step::Access(access) = step
                && spans.contains(&access.span)
            {
                access.kind = AccessKind::AtomicUpdate(Scope::Grid);
                access.parts.clear();
            }
            true
        });
    }

    fn edit(&mut self, keep: &mut impl FnMut(&mut Step) -> bool) {
        retain_steps(&mut self.protocol.body, keep);
        self.flow = Flow::of(&mut self.protocol);
    }

    /// The events of the findings are those of the marked flow. `None` once the budget is spent.
    pub(super) fn try_with(&self, chosen: &Chosen, checks: &[Check], budget: &mut Budget) -> Option<Findings> {
        if budget.is_spent() {
            return None;
        }
        (budget.subject.pulse)();
        let mut protocol = self.protocol.clone();
        let mask = protocol.terms.int(Type::U32, u32::MAX.into());
        retain_steps(&mut protocol.body, &mut |step| {
            let Step::Sync(sync) = step else { return true };
            let barrier = site_of(sync.span).map(|site| chosen.get(&site));
            if barrier == Some(Some(&Barrier::Warp)) {
                sync.kind = SyncKind::WarpBarrier { mask };
            }
            barrier != Some(None)
        });
        let is_kept =
            |&id: &EventId| site_of(self.flow.events[id].span()).is_none_or(|site| chosen.contains_key(&site));
        let kept: Vec<EventId> = (0..self.flow.events.len()).filter(is_kept).collect();
        let (flow, analysis) = (Flow::of(&mut protocol), Analysis::new(&protocol));
        let questions = kernel::questions(&Options { checks: checks.into(), ..budget.subject.options.clone() });
        // The last trial may overdraw the allowance, but only by as much again.
        let questions = Questions { ceiling: Some(2 * budget.allowance - budget.spent), ..questions };
        let findings = solver::with_ladder(budget.deadline, |ladder| {
            solver::check(&mut protocol, &flow, &analysis, &questions, ladder)
        });
        // A launch that contradicts the contract is never made.
        let mut findings = findings.unwrap_or_default();
        budget.spent += findings.work + WORK_FOR_A_TRIAL + kept.len() as u64 * WORK_FOR_AN_EVENT;
        for finding in &mut findings.alarms {
            finding.events = [*kept.get(finding.events[0])?, *kept.get(finding.events[1])?];
        }
        Some(findings)
    }
}

fn retain_steps(body: &mut Vec<Step>, keep: &mut impl FnMut(&mut Step) -> bool) {
    body.retain_mut(|step| {
        match step {
            Step::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(|arm| retain_steps(arm, keep)),
            Step::Block { body, .. } => retain_steps(body, keep),
            Step::Loop(repeated) => retain_steps(&mut repeated.body, keep),
            _ => {}
        }
        keep(step)
    });
}
