//! The report for a person: each kernel with its alarms, then why some have no verdict, then a summary.

mod alarm;
mod excerpt;
mod gaps;

use crate::terminal::{BAD, DOUBTFUL, GOOD, KEY, Palette, STRONG, escape};
use clap::builder::styling::Style;
use excerpt::Sources;
use verifier::{Check, KernelReport, Location, Report, Verdict};

const WIDTH: usize = 100;
/// A kernel's further alarms get a line each.
const ALARMS_IN_FULL: usize = 8;

struct Page {
    palette: Palette,
    sources: Sources,
    text: String,
}

pub fn render(report: &Report, palette: Palette) -> String {
    let mut page = Page { palette, sources: Sources::default(), text: String::new() };
    report.kernels().for_each(|kernel| page.kernel(kernel));
    page.gaps(report);
    page.summary(report);
    page.text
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

    fn kernel(&mut self, kernel: &KernelReport) {
        let verdict = kernel.verdict();
        let mark = match verdict {
            Verdict::Proved => "✓",
            Verdict::True | Verdict::Confirmed => "✗",
            Verdict::Potential | Verdict::Unknown => "?",
        };
        let (mark, title) = (self.palette.paint(style(verdict), mark), self.palette.paint(STRONG, kernel.title()));
        let findings: Vec<String> = (findings(kernel).into_iter())
            .map(|(verdict, finding)| self.palette.paint(style(verdict), &finding))
            .collect();
        self.line(&format!("{mark} {title} ({}): {}", escape(&line_of(&kernel.location)), findings.join("; ")));
        if kernel.verdicts.values().any(|&verdict| verdict != Verdict::Unknown) {
            self.facts("assuming", kernel.assumptions.iter().cloned());
        }
        self.facts("guessed", kernel.guessed.then(|| "the template arguments; name others with --instantiate".into()));
        let (first, rest) = kernel.alarms.split_at(kernel.alarms.len().min(ALARMS_IN_FULL));
        first.iter().for_each(|alarm| self.alarm(kernel, alarm));
        if !rest.is_empty() {
            self.line("");
            self.facts("also", rest.iter().map(alarm::in_brief));
        }
        self.line("");
    }

    fn summary(&mut self, report: &Report) {
        let (kernels, failed) =
            (report.kernels().count(), report.files.iter().filter(|file| file.error.is_some()).count());
        if kernels == 0 {
            return;
        }
        let outcomes = [
            (Verdict::Proved, "proved"),
            (Verdict::True, "with a true alarm"),
            (Verdict::Confirmed, "with a confirmed alarm"),
            (Verdict::Potential, "with a potential alarm"),
            (Verdict::Unknown, "unknown"),
        ];
        let mut parts = Vec::new();
        for (verdict, outcome) in outcomes {
            let number = report.kernels().filter(|kernel| kernel.verdict() == verdict).count();
            parts.extend((number > 0).then(|| self.palette.paint(style(verdict), &format!("{number} {outcome}"))));
        }
        parts
            .extend((failed > 0).then(|| self.palette.paint(BAD, &format!("{} with an error", count(failed, "file")))));
        self.line(&format!(
            "{} in {}: {}",
            count(kernels, "kernel"),
            count(report.files.len(), "file"),
            parts.join(", ")
        ));
    }
}

/// A phrase for each verdict that the kernel has, the worst first.
fn findings(kernel: &KernelReport) -> Vec<(Verdict, String)> {
    let checks_with = |wanted| kernel.verdicts.iter().filter(move |entry| *entry.1 == wanted).map(|entry| *entry.0);
    let mut findings = Vec::new();
    for certainty in [Verdict::True, Verdict::Confirmed, Verdict::Potential] {
        for &check in kernel.verdicts.keys() {
            let alarms =
                kernel.alarms.iter().filter(|alarm| (alarm.check, alarm.certainty) == (check, certainty)).count();
            findings
                .extend((alarms > 0).then(|| (certainty, count(alarms, &format!("{certainty} {}", defect(check))))));
        }
    }
    for (verdict, phrase) in [(Verdict::Unknown, "no verdict on"), (Verdict::Proved, "proved free of")] {
        let defects: Vec<String> = checks_with(verdict).map(|check| format!("{}s", defect(check))).collect();
        findings.extend((!defects.is_empty()).then(|| (verdict, format!("{phrase} {}", defects.join(" and ")))));
    }
    findings
}

fn defect(check: Check) -> &'static str {
    match check {
        Check::Race => "data race",
        Check::Divergence => "divergent barrier",
        Check::RedundantBarrier => "redundant barrier",
    }
}

fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Proved => GOOD,
        Verdict::True | Verdict::Confirmed => BAD,
        Verdict::Potential | Verdict::Unknown => DOUBTFUL,
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn line_of(location: &Location) -> String {
    if location.line == 0 { location.path.clone() } else { format!("{}:{}", location.path, location.line) }
}
