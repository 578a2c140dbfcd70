//! What the page says of a kernel that is opened. `Details` in `page/types.js` reads it.

use super::picture::{self, Picture};
use super::snippet::{self, Snippet};
use crate::phrases;
use crate::rules::rule;
use serde::Serialize;
use verifier::{Acceptance, Alarm, Check, Code, FileReport, Fix, Gap, KernelReport, Verdict};

/// Sentences under a key.
type Facts = Vec<(&'static str, Vec<String>)>;

#[derive(Serialize)]
pub struct Details {
    verdicts: Vec<(Check, Verdict)>,
    /// What changes the meaning of the verdicts, and so stands before the alarms.
    caveats: Facts,
    alarms: Vec<AlarmDetails>,
    gaps: Vec<GapDetails>,
    facts: Facts,
}

#[derive(Serialize)]
struct AlarmDetails {
    title: String,
    code: Code,
    certainty: Verdict,
    /// One for each thread of the witness, or for its launch.
    deeds: Vec<Deed>,
    snippets: Vec<Snippet>,
    picture: Option<Picture>,
    facts: Facts,
    /// Of the fix: each file's path, and the lines of its hunks.
    diffs: Vec<(String, Vec<String>)>,
}

#[derive(Serialize)]
struct Deed {
    text: String,
    place: Option<String>,
}

#[derive(Serialize)]
struct GapDetails {
    cause: String,
    facts: Facts,
}

pub fn of(kernel: &KernelReport, file: &FileReport) -> Details {
    let [bounds, unsized_arrays] = phrases::unsized_arrays(kernel).map_or([None, None], |both| both.map(Some));
    let stages = kernel.timings.map(|it| {
        format!("{:.3} s on proofs, {:.3} s on replay, {:.3} s on preconditions", it.proof, it.replay, it.preconditions)
    });
    Details {
        verdicts: kernel.verdicts.iter().map(|(&check, &verdict)| (check, verdict)).collect(),
        caveats: facts([
            ("safe if", kernel.safe_if.iter().map(|it| format!("`{it}`; every check is then proved")).collect()),
            ("guessed", Vec::from_iter(kernel.guessed.then(|| phrases::guess_remedy(kernel)))),
            ("accepted", accepted(kernel.guess_accepted.as_ref())),
        ]),
        facts: facts([
            ("assuming", kernel.assumptions.clone()),
            ("bounds", Vec::from_iter(bounds)),
            ("unsized", Vec::from_iter(unsized_arrays)),
            ("warning", file.warnings.clone()),
            ("time", Vec::from_iter(stages)),
        ]),
        alarms: by_urgency(kernel).into_iter().map(|alarm| of_alarm(alarm, file)).collect(),
        gaps: kernel.gaps.iter().map(of_gap).collect(),
    }
}

/// The most certain first, but an alarm that is accepted, or that a precondition excludes, after those that are not.
fn by_urgency(kernel: &KernelReport) -> Vec<&Alarm> {
    let mut alarms: Vec<&Alarm> = kernel.alarms.iter().collect();
    alarms.sort_by_key(|alarm| (alarm.accepted.is_some(), alarm.safe_if.is_some(), alarm.certainty));
    alarms
}

fn of_alarm(alarm: &Alarm, file: &FileReport) -> AlarmDetails {
    let places = alarm.locations.iter().map(|place| Some(place.to_string())).chain(std::iter::repeat(None));
    AlarmDetails {
        title: phrases::title(alarm),
        code: alarm.code,
        certainty: alarm.certainty,
        deeds: phrases::deeds(alarm).into_iter().zip(places).map(|(text, place)| Deed { text, place }).collect(),
        snippets: snippet::all(&alarm.locations, &file.excerpts),
        picture: picture::of(alarm),
        facts: facts([
            ("launch", vec![phrases::launch(&alarm.witness)]),
            ("input", alarm.input.clone()),
            ("certainty", vec![phrases::certainty(alarm)]),
            ("hangs on", phrases::doubts(alarm)),
            ("note", alarm.notes.clone()),
            ("rule", vec![rule(alarm)]),
            ("repeat", alarm.repeat.iter().cloned().collect()),
            ("accepted", accepted(alarm.accepted.as_ref())),
            ("safe if", alarm.safe_if.iter().map(|it| format!("`{it}`; this alarm is then excluded")).collect()),
            ("fix", alarm.fix.iter().flat_map(phrases::fix).collect()),
        ]),
        diffs: alarm.fix.as_ref().map(diffs).unwrap_or_default(),
    }
}

fn of_gap(gap: &Gap) -> GapDetails {
    let checks: Vec<String> = gap.checks.iter().map(Check::to_string).collect();
    GapDetails {
        cause: gap.cause.clone(),
        facts: facts([
            ("at", vec![gap.location.to_string()]),
            ("affects", vec![checks.join(", ")]),
            ("help", vec![gap.remedy.clone()]),
            ("accepted", accepted(gap.accepted.as_ref())),
        ]),
    }
}

fn facts(all: impl IntoIterator<Item = (&'static str, Vec<String>)>) -> Facts {
    all.into_iter().filter(|(_, sentences)| !sentences.is_empty()).collect()
}

fn accepted(acceptance: Option<&Acceptance>) -> Vec<String> {
    Vec::from_iter(acceptance.map(|acceptance| match acceptance {
        Acceptance::Baseline => "by the baseline".into(),
        Acceptance::Comment { reason } => format!("by a comment: {reason}"),
    }))
}

fn diffs(fix: &Fix) -> Vec<(String, Vec<String>)> {
    let lines = |diff: &str| {
        diff.lines().filter(|line| !line.starts_with('\\')).map(|line| snippet::spaced(line.trim_end())).collect()
    };
    fix.files.iter().map(|file| (file.path.clone(), lines(&file.diff))).collect()
}
