//! Holds a kernel's report against what the simulator saw.

use super::observe::{Observed, Place};
use super::{Fault, FaultKind};
use verifier::{Alarm, Check, KernelReport, Verdict};

fn places(alarm: &Alarm) -> Vec<Place> {
    let mut places: Vec<Place> = alarm.locations.iter().map(|location| (location.line, location.column)).collect();
    places.sort_unstable();
    places
}

/// `exhaustive` says that the simulator ran every launch that the verifier allowed.
pub(super) fn judge(report: &KernelReport, observed: &Observed, exhaustive: bool) -> Result<(), Fault> {
    judge_proofs(report, observed)?;
    let exhaustive = exhaustive && observed.stray.is_none();
    let mut alarms = report.alarms.iter().filter(|alarm| !is_hidden_by_divergence(alarm, report, observed));
    alarms.try_for_each(|alarm| judge_alarm(alarm, observed, exhaustive))
}

fn is_hidden_by_divergence(alarm: &Alarm, report: &KernelReport, observed: &Observed) -> bool {
    let is_other_shown =
        |other: &Alarm| other.check == Check::Divergence && other.replayed && places(other) != places(alarm);
    match alarm.check {
        _ if alarm.certainty != Verdict::True || observed.divergence.is_none() => false,
        // A run that diverges at one barrier may never come to the next.
        Check::Divergence => report.alarms.iter().any(is_other_shown),
        // What the simulator sees after a divergence is not among the observed defects.
        Check::Race | Check::Bounds => alarm.replayed,
        _ => false,
    }
}

fn judge_proofs(report: &KernelReport, observed: &Observed) -> Result<(), Fault> {
    let proved = |check| report.verdicts.get(&check) == Some(&Verdict::Proved);
    if let Some(stray) = observed.stray.as_ref().filter(|_| proved(Check::Bounds)) {
        return Err(FaultKind::WrongProof.because(format!("an access leaves its array {stray}")));
    }
    if let Some(input) = &observed.divergence
        && (proved(Check::Divergence) || (observed.block_diverges && proved(Check::Race)))
    {
        return Err(FaultKind::WrongProof.because(format!("a barrier diverges on {input}")));
    }
    let complete = !report.gaps.iter().any(|gap| gap.checks.contains(&Check::Race));
    let reported =
        |race: &[Place; 2]| report.alarms.iter().any(|alarm| alarm.check == Check::Race && places(alarm) == race);
    match observed.races.iter().find(|(race, _)| complete && !reported(race)) {
        Some((race, input)) => {
            let kind = if proved(Check::Race) { FaultKind::WrongProof } else { FaultKind::MissedPair };
            Err(kind.because(format!("the accesses at {race:?} race on {input}")))
        }
        None => Ok(()),
    }
}

fn judge_alarm(alarm: &Alarm, observed: &Observed, exhaustive: bool) -> Result<(), Fault> {
    let refuted = alarm.hangs_on.iter().any(|cause| cause.cause == verifier::NOT_REPRODUCED);
    let kind = match alarm.certainty {
        Verdict::Potential if refuted => FaultKind::WrongAlarm,
        Verdict::True if exhaustive && !observed.has(alarm.check) => FaultKind::WrongAlarm,
        Verdict::True | Verdict::Confirmed if exhaustive && !alarm.replayed => FaultKind::NotReplayed,
        _ => return Ok(()),
    };
    Err(kind.because(format!("the {} at {:?}, with {:?}", alarm.code, places(alarm), alarm.witness)))
}

#[cfg(test)]
mod tests {
    use super::super::{Case, Examined, PARAMETERS, examine};
    use super::*;

    /// Seed 0 has blocks of several threads.
    fn examined(statement: &str) -> Examined {
        let text = format!("__global__ void k0({PARAMETERS}) {{ {statement} }}");
        examine(&[Case::new(0).with_text(&text)]).remove(0).unwrap().unwrap()
    }

    fn kind(report: &KernelReport, observed: &Observed) -> Option<FaultKind> {
        judge(report, observed, true).err().map(|fault| fault.kind)
    }

    #[test]
    fn the_report_of_another_kernel_is_caught() {
        let safe = examined("res[blockIdx.x * 64 + threadIdx.x] = 1;");
        let racy = examined("res[0] = blockIdx.x + threadIdx.x;");
        let racy_elsewhere = examined("n++; res[0] = blockIdx.x + threadIdx.x;");
        let divergent = examined("if (threadIdx.x) __syncthreads(); res[0] = 1;");
        let stray = examined("res[-1 - (int)(blockIdx.x * 64 + threadIdx.x)] = 1;");
        assert_eq!(kind(&safe.report, &safe.observed), None);
        assert_eq!(kind(&stray.report, &stray.observed), None);
        assert_eq!(kind(&safe.report, &stray.observed), Some(FaultKind::WrongProof));
        assert_eq!(kind(&stray.report, &safe.observed), Some(FaultKind::WrongAlarm));
        assert_eq!(kind(&racy.report, &racy.observed), None);
        assert_eq!(kind(&safe.report, &racy.observed), Some(FaultKind::WrongProof));
        assert_eq!(kind(&safe.report, &divergent.observed), Some(FaultKind::WrongProof));
        assert_eq!(kind(&racy.report, &safe.observed), Some(FaultKind::WrongAlarm));
        assert_eq!(kind(&racy.report, &racy_elsewhere.observed), Some(FaultKind::MissedPair));
    }

    #[test]
    fn a_divergence_excuses_only_an_alarm_that_it_may_hide() {
        let Examined { mut report, mut observed, .. } =
            examined("res[0] = threadIdx.x; if (threadIdx.x) __syncthreads(); aux[0] = 1;");
        observed.races.clear();
        assert_eq!(kind(&report, &observed), None);
        for (check, fault) in [(Check::Divergence, FaultKind::NotReplayed), (Check::Race, FaultKind::WrongAlarm)] {
            report.alarms.iter_mut().for_each(|alarm| alarm.replayed = alarm.check != check);
            assert_eq!(kind(&report, &observed), Some(fault));
        }
    }
}
