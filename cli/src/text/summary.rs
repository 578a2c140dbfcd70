//! The last lines of a run.

use super::{count, style};
use crate::gate::Outstanding;
use crate::terminal::{BAD, DOUBTFUL, KEY, Palette, escape};
use verifier::{FileReport, KernelTimings, Report, Verdict};

const OUTCOMES: [(Verdict, &str); 5] = [
    (Verdict::Proved, "proved"),
    (Verdict::True, "with a true alarm"),
    (Verdict::Confirmed, "with a confirmed alarm"),
    (Verdict::Potential, "with a potential alarm"),
    (Verdict::Unknown, "unknown"),
];

const SLOWEST_NAMED: usize = 5;

/// Counts of files, and of their kernels by outcome.
#[derive(Default)]
pub struct Tally {
    files: usize,
    failed: usize,
    /// Of those with no precondition, in the order of [`OUTCOMES`].
    outcomes: [usize; 5],
    conditional: usize,
    accepted: usize,
}

impl Tally {
    pub fn add(&mut self, file: &FileReport) {
        self.files += 1;
        self.failed += usize::from(file.error.is_some());
        self.conditional += file.kernels.iter().filter(|kernel| kernel.safe_if.is_some()).count();
        for (number, (verdict, _)) in self.outcomes.iter_mut().zip(OUTCOMES) {
            *number += file.kernels.iter().filter(|it| it.verdict() == verdict && it.safe_if.is_none()).count();
        }
    }

    fn kernels(&self) -> usize {
        self.outcomes.iter().sum::<usize>() + self.conditional + self.accepted
    }

    pub fn line(&self, palette: Palette) -> String {
        let outcomes = std::iter::zip(self.outcomes, OUTCOMES);
        let parts = outcomes.map(|(number, (verdict, outcome))| (number, outcome, style(verdict))).chain([
            (self.conditional, "safe under a precondition", DOUBTFUL),
            (self.accepted, "with only accepted findings", KEY),
            (self.failed, if self.failed == 1 { "file with an error" } else { "files with an error" }, BAD),
        ]);
        let parts: Vec<String> = (parts.filter(|(number, ..)| *number > 0))
            .map(|(number, outcome, style)| palette.paint(style, &format!("{number} {outcome}")))
            .collect();
        let colon = if parts.is_empty() { "" } else { ": " };
        format!("{} in {}{colon}{}\n", count(self.kernels(), "kernel"), count(self.files, "file"), parts.join(", "))
    }
}

/// Empty if the errors have said it all.
pub fn summary(Outstanding { report, accepted, .. }: &Outstanding, palette: Palette) -> String {
    let mut tally = Tally { accepted: *accepted, ..Tally::default() };
    report.files.iter().for_each(|file| tally.add(file));
    match (tally.kernels(), tally.failed) {
        (0, 0) => "no kernel is affected\n".into(),
        (0, _) => String::new(),
        _ => tally.line(palette),
    }
}

/// Empty unless they were asked for.
pub fn timings(report: &Report) -> String {
    let files: Vec<_> = report.files.iter().filter_map(|file| file.timings).collect();
    if files.is_empty() {
        return String::new();
    }
    let total = |it: &KernelTimings| it.proof + it.replay + it.preconditions;
    let mut kernels: Vec<_> = report.kernels().filter_map(|kernel| Some((kernel.title(), kernel.timings?))).collect();
    kernels.sort_by(|(_, left), (_, right)| total(right).total_cmp(&total(left)));
    let stages: [(&str, f64); 6] = [
        ("parse", files.iter().map(|it| it.parse).sum()),
        ("launches", files.iter().map(|it| it.launches).sum()),
        ("proofs", kernels.iter().map(|(_, it)| it.proof).sum()),
        ("replay", kernels.iter().map(|(_, it)| it.replay).sum()),
        ("preconditions", kernels.iter().map(|(_, it)| it.preconditions).sum()),
        ("fixes", files.iter().map(|it| it.fixes).sum()),
    ];
    let slowest = kernels.iter().take(SLOWEST_NAMED).map(|(title, timings)| (*title, total(timings)));
    let line = |(name, seconds): (&str, f64)| format!("{:9.3} s  {}\n", seconds.abs(), escape(name));
    format!("by stage:\n{}the slowest kernels:\n{}", stages.map(line).concat(), slowest.map(line).collect::<String>())
}
