//! Kernels and alarms that an inferred precondition answers, in a line or two each.

use super::group::{Group, Shared};
use super::{Page, alarm, count};
use crate::phrases::line_of;
use crate::terminal::{DOUBTFUL, STRONG, escape};

const HEADING: &str = "Proved under a precondition that nothing states. Check it against the callers, then give it with\n\
                       --assume; --no-safe-if shows the alarms in full.";

impl Page {
    pub(super) fn conditional_kernels(&mut self, groups: &[Group]) {
        if groups.is_empty() {
            return;
        }
        self.line(HEADING);
        self.line("");
        for group in groups {
            let kernel = group.first();
            let (mark, title) = (self.palette.paint(DOUBTFUL, "~"), self.palette.paint(STRONG, &group.title()));
            let condition = format!("safe if {}", kernel.safe_if.as_deref().unwrap_or_default());
            let guess = if kernel.guessed { ", for guessed template arguments" } else { "" };
            let place = escape(&line_of(&kernel.location));
            self.line(&format!("{mark} {title} ({place}){guess}: {}", self.palette.paint(DOUBTFUL, &condition)));
            self.facts("otherwise", [in_brief(&group.alarms().iter().collect::<Vec<_>>())]);
        }
        self.line("");
    }

    /// Those of a kernel that has other defects too, by their preconditions.
    pub(super) fn conditional_alarms(&mut self, alarms: &[Shared]) {
        let mut conditions: Vec<&str> = Vec::new();
        for condition in alarms.iter().filter_map(|shared| shared.alarm.safe_if.as_deref()) {
            conditions.extend((!conditions.contains(&condition)).then_some(condition));
        }
        if !conditions.is_empty() {
            self.line("");
        }
        for condition in conditions {
            let excluded = alarms.iter().filter(|shared| shared.alarm.safe_if.as_deref() == Some(condition));
            self.fact("safe if", condition);
            self.facts("otherwise", [in_brief(&excluded.collect::<Vec<_>>())]);
        }
    }
}

/// The first alarm, and how many more there are.
fn in_brief(alarms: &[&Shared]) -> String {
    match alarms {
        [] => "no verdict".into(),
        [only] => alarm::in_brief(only.alarm),
        [first, rest @ ..] => format!("{}, and {}", alarm::in_brief(first.alarm), count(rest.len(), "other alarm")),
    }
}
