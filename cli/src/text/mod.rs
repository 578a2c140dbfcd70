//! The report for a person: each kernel with its defects, then the kernels that only lack a precondition, then why some
//! have no verdict, then a summary.

mod alarm;
mod excerpt;
mod fix;
mod gaps;
mod group;
mod safe_if;
mod summary;

pub use summary::{Tally, summary, timings};

use crate::gate::Outstanding;
use crate::phrases::{guess_remedy, line_of, unsized_arrays};
use crate::sources::Sources;
use crate::terminal::{BAD, DOUBTFUL, GOOD, KEY, Palette, STRONG, escape};
use clap::builder::styling::Style;
use group::{Group, Shared};
use std::collections::BTreeSet;
use verifier::{Check, KernelReport, Report, Verdict};

const WIDTH: usize = 100;
/// A kernel's further alarms get a line each.
const ALARMS_IN_FULL: usize = 8;

struct Page {
    palette: Palette,
    sources: Sources,
    text: String,
}

/// A quiet page leaves out the kernels that pass with a proof, and the notes.
pub fn render(outstanding: &Outstanding, sources: &mut Sources, palette: Palette, is_quiet: bool) -> String {
    let mut report = outstanding.report.clone();
    for file in report.files.iter_mut().filter(|_| is_quiet) {
        file.kernels.retain(|kernel| outstanding.policy.counted_verdict(kernel) != Verdict::Proved);
        file.notes.clear();
    }
    let mut page = Page { palette, sources: std::mem::take(sources), text: String::new() };
    let (plain, conditional): (Vec<Group>, Vec<Group>) =
        group::groups(&report).into_iter().partition(|group| group.first().safe_if.is_none());
    plain.iter().for_each(|group| page.kernels(group));
    page.conditional_kernels(&conditional);
    page.gaps(&report);
    page.notes(&report);
    page.text + &summary(outstanding, palette)
}

impl Page {
    /// What the line holds has been escaped.
    fn line(&mut self, line: &str) {
        self.text += line;
        self.text.push('\n');
    }

    /// Sentences under a key, each from a new line.
    fn facts(&mut self, mut key: &str, sentences: impl IntoIterator<Item = String>) {
        for sentence in sentences {
            let wrapping = textwrap::Options::new(WIDTH - 13).break_words(false).subsequent_indent("  ");
            for line in
                textwrap::wrap(&escape(&sentence), wrapping.word_splitter(textwrap::WordSplitter::NoHyphenation))
            {
                self.fact(std::mem::take(&mut key), &line);
            }
        }
    }

    fn fact(&mut self, key: &str, text: &str) {
        let key = if key.is_empty() { String::new() } else { format!("{key}:") };
        self.line(&format!("  {} {}", self.palette.paint(KEY, &format!("{key:>10}")), escape(text)));
    }

    fn kernels(&mut self, group: &Group) {
        let kernel = group.first();
        let (alarms, excused): (Vec<Shared>, Vec<Shared>) =
            group.alarms().into_iter().partition(|shared| shared.alarm.safe_if.is_none());
        let verdict = kernel.verdict();
        let mark = match verdict {
            Verdict::Proved => "✓",
            Verdict::True | Verdict::Confirmed => "✗",
            Verdict::Potential | Verdict::Unknown => "?",
        };
        let (mark, title) = (self.palette.paint(style(verdict), mark), self.palette.paint(STRONG, &group.title()));
        let findings: Vec<String> = (findings(kernel, &alarms, excused.len()).into_iter())
            .map(|(verdict, finding)| self.palette.paint(style(verdict), &finding))
            .collect();
        self.line(&format!("{mark} {title} ({}): {}", escape(&line_of(&kernel.location)), findings.join("; ")));
        self.facts("instances", group.instances());
        if kernel.verdicts.values().any(|&verdict| verdict != Verdict::Unknown) {
            self.facts("assuming", group.assumptions());
        }
        for (key, sentence) in ["bounds", "unsized"].into_iter().zip(unsized_arrays(kernel).into_iter().flatten()) {
            self.facts(key, [sentence]);
        }
        self.facts("guessed", kernel.guessed.then(|| guess_remedy(kernel)));
        let (first, rest) = alarms.split_at(alarms.len().min(ALARMS_IN_FULL));
        for shared in first {
            self.alarm(shared.kernels.first(), shared.alarm);
            self.facts("only in", group.having(shared));
        }
        if !rest.is_empty() {
            self.line("");
            self.facts("also", rest.iter().map(|shared| alarm::in_brief(shared.alarm)));
        }
        self.conditional_alarms(&excused);
        self.line("");
    }

    fn notes(&mut self, report: &Report) {
        let notes: BTreeSet<&String> = report.files.iter().flat_map(|file| &file.notes).collect();
        for note in &notes {
            self.line(&format!("{} {}", self.palette.paint(KEY, "note:"), escape(note)));
        }
        if !notes.is_empty() {
            self.line("");
        }
    }
}

/// A phrase for each verdict that the kernel has, the worst first. The `excused` alarms have a precondition.
fn findings(kernel: &KernelReport, alarms: &[Shared], excused: usize) -> Vec<(Verdict, String)> {
    let checks_with = |wanted| kernel.verdicts.iter().filter(move |entry| *entry.1 == wanted).map(|entry| *entry.0);
    let mut findings = Vec::new();
    for certainty in [Verdict::True, Verdict::Confirmed, Verdict::Potential] {
        for &check in kernel.verdicts.keys() {
            let alarms = alarms
                .iter()
                .filter(|Shared { alarm, .. }| (alarm.check, alarm.certainty) == (check, certainty))
                .count();
            findings
                .extend((alarms > 0).then(|| (certainty, count(alarms, &format!("{certainty} {}", defect(check))))));
        }
    }
    findings.extend(
        (excused > 0)
            .then(|| (Verdict::Potential, format!("{} that a precondition excludes", count(excused, "alarm")))),
    );
    for (verdict, phrase) in [(Verdict::Unknown, "no verdict on"), (Verdict::Proved, "proved free of")] {
        let is_partial =
            |check| check == Check::Bounds && verdict == Verdict::Proved && !kernel.unsized_arrays.is_empty();
        let plural =
            |check| format!("{}s{}", defect(check), if is_partial(check) { " in arrays of known size" } else { "" });
        let defects: Vec<String> = checks_with(verdict).map(plural).collect();
        findings.extend((!defects.is_empty()).then(|| (verdict, format!("{phrase} {}", list(&defects)))));
    }
    findings
}

fn defect(check: Check) -> &'static str {
    match check {
        Check::Race => "data race",
        Check::Divergence => "divergent barrier",
        Check::Bounds => "bounds error",
        Check::RedundantBarrier => "redundant barrier",
        Check::Overflow => "index overflow",
        Check::Launch => "launch error",
    }
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Proved => GOOD,
        Verdict::True | Verdict::Confirmed => BAD,
        Verdict::Potential | Verdict::Unknown => DOUBTFUL,
    }
}

/// "a, b and c"
fn list(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
