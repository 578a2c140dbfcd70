//! One alarm: the source with what each thread does there, then the launch, the certainty and the rule.

use super::excerpt::Excerpts;
use super::{Page, WIDTH};
use crate::phrases::{certainty, deeds, doubts, launch, title};
use crate::rules::rule;
use crate::terminal::escape;
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, Severity, SourceCode, ThemeStyles};
use std::fmt;
use verifier::{Alarm, KernelReport, Location, Verdict};

#[derive(Debug)]
struct Finding {
    title: String,
    severity: Severity,
    excerpts: Excerpts,
}

impl Page {
    pub(super) fn alarm(&mut self, kernel: &KernelReport, alarm: &Alarm) {
        let deeds = deeds(alarm);
        let marks: Vec<(&Location, String)> = alarm.locations.iter().zip(deeds.clone()).collect();
        let (excerpts, unplaced) = self.sources.excerpts(&marks);
        let severity = if alarm.certainty == Verdict::Potential { Severity::Warning } else { Severity::Error };
        let title = escape(&format!("{} in `{}` [{}]", title(alarm), kernel.title(), alarm.code));
        self.line("");
        self.draw(&Finding { title, severity, excerpts });
        let placeless = deeds.into_iter().skip(marks.len());
        self.facts("thread", unplaced.iter().map(|(place, deed)| format!("{deed}, at {place}")).chain(placeless));
        self.facts("launch", [launch(&alarm.witness)]);
        self.facts("input", alarm.input.iter().cloned());
        self.facts("certainty", [certainty(alarm)]);
        self.facts("hangs on", doubts(alarm));
        self.facts("note", alarm.notes.iter().cloned());
        self.facts("rule", [rule(alarm).to_owned()]);
        alarm.repeat.iter().for_each(|command| self.fact("repeat", command));
        alarm.fix.iter().for_each(|fix| self.fix(fix));
    }

    fn draw(&mut self, finding: &Finding) {
        let styles = if self.palette.coloured { ThemeStyles::ansi() } else { ThemeStyles::none() };
        let handler =
            GraphicalReportHandler::new_themed(GraphicalTheme { styles, ..GraphicalTheme::unicode_nocolor() });
        let handler = handler.with_width(WIDTH).with_break_words(false).without_primary_span_start();
        let mut drawing = String::new();
        if handler.render_report(&mut drawing, finding).is_err() {
            drawing = format!("  {finding}");
        }
        drawing.lines().for_each(|line| self.line(line.trim_end()));
    }
}

pub(super) fn in_brief(alarm: &Alarm) -> String {
    let places: Vec<String> = alarm.locations.iter().map(Location::to_string).collect();
    format!("{} at {}", title(alarm), places.join(" and "))
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)
    }
}

impl std::error::Error for Finding {}

impl Diagnostic for Finding {
    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpts)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.excerpts.labels.iter().cloned()))
    }
}
