//! The kernel checked under a precondition, as `--assume` would have it checked, up to the first open question.

use super::clause::Example;
use crate::kernel::{Checked, Proofs, WORK_FOR_A_LAUNCH, protocols, questions, without_site, work_to_infer};
use crate::replay::Suspect;
use crate::{Alarm, Check, Code, Condition, Gap, GapKind, Location, Options};
use jaminan::{Kernel, Program, Span};
use solver::Questions;
use std::time::Instant;

pub(super) struct Trials<'a> {
    pub proofs: &'a Proofs,
    pub program: &'a Program,
    pub kernel: &'a Kernel,
    pub options: &'a Options,
    pub deadline: Option<Instant>,
    /// What they have cost so far.
    pub work: u64,
}

/// What keeps the kernel from a proof at some places: an alarm, or a question that the solver left open.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Obstacle {
    pub check: Check,
    /// `None` for an open question.
    pub code: Option<Code>,
    array: Option<String>,
    pub places: Vec<Span>,
    /// What tells it from the others of its check.
    pub locations: Vec<Location>,
}

#[derive(Default)]
pub(super) struct Outcome {
    pub obstacles: Vec<(Obstacle, Option<Example>)>,
    gaps: Vec<Gap>,
    /// The places that were asked about; `None` for all.
    pub focus: Option<Vec<Span>>,
    /// Some launch was not checked.
    is_partial: bool,
}

impl Obstacle {
    pub fn is_near(&self, other: &Obstacle) -> bool {
        (self.check, &self.array) == (other.check, &other.array)
    }

    /// All threads are meant to reach a block's barrier whatever the sizes, so only the launch's shape may excuse it.
    pub fn is_at_barrier(&self) -> bool {
        self.check == Check::Divergence && self.code != Some(Code::WarpDivergence)
    }

    pub fn is(&self, other: &Obstacle) -> bool {
        (self.check, &self.locations) == (other.check, &other.locations)
    }

    pub fn is_alarm(&self, alarm: &Alarm) -> bool {
        self.code.is_some() && self.check == alarm.check && self.locations == identity(alarm)
    }
}

/// A race is between two places. Any other defect is at its first.
pub(super) fn identity(alarm: &Alarm) -> Vec<Location> {
    let mut locations = alarm.locations.clone();
    if alarm.check == Check::Race {
        locations.sort();
    } else {
        locations.truncate(1);
    }
    locations
}

impl Trials<'_> {
    /// Stops at the first launch that has no proof, and once the trials have cost `limit` in all.
    pub fn run(&mut self, precondition: &str, focus: Option<Vec<Span>>, limit: u64) -> Outcome {
        let mut outcome = Outcome { focus, ..Outcome::default() };
        outcome.is_partial = self.count_launches(precondition, limit, &mut outcome) < Some(self.proofs.launches.len());
        outcome
    }

    fn count_launches(&mut self, precondition: &str, limit: u64, outcome: &mut Outcome) -> Option<usize> {
        let mut options = Options { infer_preconditions: false, ..self.options.clone() };
        options.assumptions.push(Condition::parse(precondition).ok()?);
        let protocols = match self.proofs.ignores_sites {
            true => vec![without_site(self.program, self.kernel, &options, &[]).ok()?],
            false => protocols(self.program, self.kernel, &options).ok()?,
        };
        self.work += protocols.iter().map(work_to_infer).sum::<u64>();
        let (allowance, focus) = (self.proofs.allowance.proof, outcome.focus.clone());
        let (mut questions, mut count) = (Questions { allowance, focus, is_trial: true, ..questions(&options) }, 0);
        for protocol in protocols {
            if !outcome.is_clear() {
                return None;
            }
            let left = limit.checked_sub(self.work)?;
            questions.ceiling = Some(left);
            // A site that cannot be reached is skipped, as it was with no precondition.
            if let Ok(checked) = Checked::with_split_barriers(self.deadline, protocol, &questions, &options) {
                self.work += WORK_FOR_A_LAUNCH + checked.findings.work;
                // It may then have gone otherwise than it would with `--assume`.
                if checked.findings.work > left {
                    return None;
                }
                outcome.add(&checked, &options);
                count += 1;
            }
        }
        Some(count)
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

impl Outcome {
    pub fn of(launches: &[Checked], options: &Options) -> Outcome {
        let mut outcome = Outcome::default();
        launches.iter().for_each(|checked| outcome.add(checked, options));
        outcome
    }

    fn add(&mut self, checked: &Checked, options: &Options) {
        // A proof about races waits for the barriers, whether or not their divergence is to be reported.
        let mut options = options.clone();
        if checked.findings.race_gaps.iter().any(|gap| gap.kind == GapKind::DivergentBarrier) {
            options.checks.extend(options.checks.contains(&Check::Race).then_some(Check::Divergence));
        }
        let note = |suspects: Vec<Suspect>| {
            for suspect in suspects {
                let Alarm { check, code, array, locations, .. } = suspect.alarm.clone();
                let (places, locations) = (places_at(checked, &locations), identity(&suspect.alarm));
                let example = Example::new(&checked.protocol, &suspect);
                self.obstacles.push((Obstacle { check, code: Some(code), array, places, locations }, Some(example)));
            }
            Vec::new()
        };
        let gaps = checked.report(&options, note).gaps;
        for gap in gaps.iter().filter(|gap| gap.kind == GapKind::Solver) {
            let locations = vec![gap.location.clone()];
            let places = with_partners(checked, places_at(checked, &locations));
            let open = |&check| Obstacle {
                check,
                code: None,
                array: None,
                places: places.clone(),
                locations: locations.clone(),
            };
            self.obstacles.extend(gap.checks.iter().map(|check| (open(check), None)));
        }
        self.gaps.extend(gaps);
    }

    /// Whether all that was asked about is proved.
    pub fn is_clear(&self) -> bool {
        self.obstacles.is_empty() && self.gaps.is_empty() && !self.is_partial
    }

    pub fn is_proof(&self) -> bool {
        self.is_clear() && self.focus.is_none()
    }

    pub fn covers(&self, places: &[Span]) -> bool {
        self.focus.as_ref().is_none_or(|focus| places.iter().all(|place| focus.contains(place)))
    }

    /// Whether the obstacle is gone, and not merely out of sight.
    pub fn excludes(&self, obstacle: &Obstacle) -> bool {
        let may_hide = |gap: &Gap| gap.kind != GapKind::Solver || obstacle.locations.contains(&gap.location);
        // An open question may have become an alarm.
        let remains = |other: &Obstacle| {
            other.is(obstacle) || obstacle.code.is_none() && other.locations.contains(&obstacle.locations[0])
        };
        // A location that is no event's is in no focus.
        let is_placed = self.focus.is_none() || obstacle.places.len() >= obstacle.locations.len();
        is_placed
            && self.covers(&obstacle.places)
            && !self.is_partial
            && !self.obstacles.iter().any(|(other, _)| remains(other))
            && !self.gaps.iter().any(|gap| gap.checks.contains(&obstacle.check) && may_hide(gap))
    }

    /// Whether code that is not modelled bears on the check. No precondition makes up for that.
    pub fn is_hopeless(&self, check: Check) -> bool {
        let may_close = |gap: &Gap| matches!(gap.kind, GapKind::Solver | GapKind::Limit | GapKind::DivergentBarrier);
        self.gaps.iter().any(|gap| gap.checks.contains(&check) && !may_close(gap))
    }
}

fn places_at(checked: &Checked, locations: &[Location]) -> Vec<Span> {
    let place_at = |location: &Location| {
        let mut spans = checked.flow.events.iter().map(|event| event.span());
        spans.find(|&span| {
            (span.line, span.column) == (location.line, location.column) && checked.location(span) == *location
        })
    };
    locations.iter().filter_map(place_at).collect()
}

/// An open question names one of its two accesses. If that is a read, the other is taken to be its array's first write.
fn with_partners(checked: &Checked, mut places: Vec<Span>) -> Vec<Span> {
    let accesses = || checked.flow.accesses().map(|(_, access)| access);
    let arrays: Vec<_> = accesses().filter(|access| places.contains(&access.span)).map(|access| access.array).collect();
    if !accesses().any(|access| places.contains(&access.span) && access.kind.writes()) {
        places.extend(accesses().find(|access| access.kind.writes() && arrays.contains(&access.array)).map(|a| a.span));
    }
    places
}
