//! Proved fixes: barriers, atomics and bounds tests.
//!
//! Changes are looked for in the kernels' protocols, which is cheap and may be wrong. The file is then parsed once more
//! with all of them, and checked as any other; only what that confirms is reported.

mod atomic;
mod change;
mod confirm;
mod cover;
mod guard;
mod marked;
mod patch;
pub(crate) mod reach;
mod search;
pub(crate) mod sources;
mod trial;

pub use patch::{Patch, PatchedFile};

use crate::file::Subject;
use crate::{Alarm, Check, Code, GapKind, KernelReport, Level, Verdict};
use change::{Change, Changes};
pub(crate) use confirm::Reload;
use jaminan::{Kernel, Span};
use marked::Marked;
use reach::Reach;
use search::{Bystanders, Search};
use sources::Sources;
use trial::{Budget, Launch};

/// What the searches of one file may spend, in the units of [`solver::Ladder::work`].
const WORK_FOR_A_FILE: u64 = 100_000_000;
/// A search that has spent this starts no further trial.
const WORK_FOR_A_KERNEL: u64 = 40_000_000;
/// The same, for a kernel whose alarms may all be false.
const WORK_ON_SUSPICION: u64 = 3_000_000;

/// `reports` are those of the program's kernels, in order.
pub(crate) fn propose(subject: Subject, reports: &mut [KernelReport], reload: Reload) {
    let is_faulty = |report: &KernelReport| {
        // No fix is confirmed by a check that runs out of budget, and a mere suspicion is not worth trying.
        let is_out_of_reach = report.verdict() == Verdict::Potential
            && report.gaps.iter().any(|gap| gap.kind == GapKind::Limit && gap.checks.contains(&Check::Race));
        report.alarms.iter().any(|alarm| may_be_ordered(alarm) && !is_out_of_reach || guard::is_worth_a_guard(alarm))
    };
    if !reports.iter().any(is_faulty) {
        return;
    }
    let (sources, reach) = (Sources::new(subject), Reach::new(subject.program));
    let mut faulty: Vec<(&Kernel, &KernelReport)> = Vec::new();
    for (kernel, report) in subject.program.kernels.iter().zip(&*reports).filter(|(_, report)| is_faulty(report)) {
        // Instances with the same alarms most likely need the same changes.
        // On suspicion alone, one instance is enough.
        let is_known = |known: &KernelReport| {
            report.verdict() == Verdict::Potential
                || report.alarms.iter().all(|alarm| known.alarms.iter().any(|other| other.is_like(alarm)))
        };
        if !faulty.iter().any(|(other, known)| other.span == kernel.span && is_known(known)) {
            faulty.push((kernel, report));
        }
    }
    let marked = Marked::new(subject, &sources, &reach, &faulty);
    let mut planner = Planner {
        subject,
        sources: &sources,
        reach: &reach,
        marked: &marked,
        changes: Changes::default(),
        work_left: WORK_FOR_A_FILE,
    };
    faulty.into_iter().for_each(|(kernel, report)| planner.plan(kernel, report));
    confirm::attach(subject, &sources, &reach, &planner.changes, reload, reports);
}

/// Whether a barrier or an atomic may mend it. One that only an odd launch triggers needs no fix.
fn may_be_ordered(alarm: &Alarm) -> bool {
    let is_update = || alarm.locations.first().map(|first| first.line) == alarm.locations.last().map(|last| last.line);
    alarm.safe_if.is_none()
        && match alarm.code {
            Code::Race => alarm.level == Level::Block || is_update(),
            code => code == Code::BarrierDivergence,
        }
}

/// Gathers the changes for one file. Each kernel starts from those for the kernels before it.
struct Planner<'a> {
    subject: Subject<'a>,
    sources: &'a Sources<'a>,
    reach: &'a Reach<'a>,
    marked: &'a Marked,
    changes: Changes,
    work_left: u64,
}

impl Planner<'_> {
    fn plan(&mut self, kernel: &Kernel, report: &KernelReport) {
        let is_certain =
            report.alarms.iter().any(|alarm| may_be_ordered(alarm) && alarm.certainty < Verdict::Potential);
        let allowance = self.work_left.min(if is_certain { WORK_FOR_A_KERNEL } else { WORK_ON_SUSPICION });
        let options = self.subject.options.for_kernel(self.subject.program, kernel);
        self.changes.extend(guard::guards(self.sources, self.reach, kernel, report, &options));
        if allowance > 0 && report.alarms.iter().any(may_be_ordered) {
            let mut budget = Budget::new(allowance, self.subject);
            // Threads may disagree on a branch only because they race on the flag that it tests.
            let may_stay =
                report.alarms.iter().all(|alarm| alarm.check != Check::Divergence || alarm.certainty != Verdict::True);
            let found =
                may_stay.then(|| self.against_races(kernel, report, Vec::new(), &mut budget)).flatten().or_else(|| {
                    let removals = self.divergent_barriers(kernel, report).filter(|removals| !removals.is_empty())?;
                    self.against_races(kernel, report, removals, &mut budget)
                });
            self.changes.extend(found.into_iter().flatten());
            self.work_left = self.work_left.saturating_sub(budget.spent);
        }
    }

    /// Barriers alone, unless atomics mend more. Each of `removals` has the span of its barrier.
    fn against_races(
        &self,
        kernel: &Kernel,
        report: &KernelReport,
        removals: Vec<(Span, Change)>,
        budget: &mut Budget,
    ) -> Option<Vec<(Span, Change)>> {
        let removed: Vec<_> = removals.iter().map(|&(span, _)| span).collect();
        let mut launches = Launch::all(self.marked, kernel, self.subject.options, budget);
        if !removed.is_empty() {
            if launches.iter().any(Launch::may_signal) {
                return None;
            }
            launches.iter_mut().for_each(|launch| launch.remove_barriers(&removed));
        }
        let bystanders = Bystanders::new(self.subject, self.reach, self.marked, kernel);
        let mut search = |launches: &[Launch], atomic: &[Span]| {
            Search::new(self.marked, launches, report, &self.changes, &removed, atomic).run(&bystanders, budget)
        };
        let (mut found, mut updates) = (search(&launches, &[]), Vec::new());
        if found.as_ref().is_none_or(|found| !found.is_whole) {
            let candidates = atomic::updates(self.sources, self.reach, kernel, report);
            let spans: Vec<_> = candidates.iter().flat_map(|update| update.accesses.clone()).collect();
            if !spans.is_empty() {
                launches.iter_mut().for_each(|launch| launch.make_atomic(&spans));
                let better = search(&launches, &spans)
                    .filter(|other| found.as_ref().is_none_or(|found| other.mended > found.mended));
                if better.is_some() {
                    (found, updates) = (better, candidates);
                }
            }
        }
        let added = found?.barriers.into_iter().map(|(id, barrier)| {
            let site = &self.marked.sites[id];
            (site.function, Change::Insert(site.place, barrier))
        });
        let removals = removals.into_iter().map(|(_, change)| (kernel.span, change));
        Some(added.chain(removals).chain(updates.into_iter().map(|update| (update.function, update.change))).collect())
    }

    /// The barriers that have to move. `None` if one is more than a plain statement of a kernel that is checked in full.
    fn divergent_barriers(&self, kernel: &Kernel, report: &KernelReport) -> Option<Vec<(Span, Change)>> {
        let Subject { options, unselected, .. } = self.subject;
        let is_checked_in_full =
            options.level != Level::Grid && unselected.iter().all(|other| other.span != kernel.span);
        let removal = |alarm: &Alarm| {
            let span = self.sources.span_of(alarm.locations.first()?).filter(|_| is_checked_in_full)?;
            let (source, statement) = self.sources.simple_statement(kernel.span, span)?;
            (source.words(statement.bytes()) == ["__syncthreads", "(", ")", ";"])
                .then_some((span, Change::Remove(statement)))
        };
        report.alarms.iter().filter(|alarm| alarm.check == Check::Divergence).map(removal).collect()
    }
}
