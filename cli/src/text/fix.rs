//! A proved fix, under its alarm.

use super::Page;
use crate::phrases;
use crate::terminal::{BAD, GOOD, KEY, escape};
use verifier::Fix;

/// Where the text of a fact starts.
const MARGIN: usize = 13;

impl Page {
    pub(super) fn fix(&mut self, fix: &Fix) {
        let diff = self.diff(fix);
        // One fix often mends several alarms in a row.
        let latest = self.text.rfind(&format!("{:MARGIN$}{}", "", self.palette.paint(KEY, "@@")));
        if latest.zip(self.text.rfind(&diff)).is_some_and(|(hunk, same)| hunk < same + diff.len()) {
            return self.facts("fix", ["the same as above".to_owned()]);
        }
        self.facts("fix", phrases::fix(fix));
        self.text += &diff;
    }

    fn diff(&self, fix: &Fix) -> String {
        let mut text = String::new();
        for file in &fix.files {
            for line in file.diff.lines().map(|line| line.trim_end().replace('\t', "    ")) {
                let shown = match line.chars().next() {
                    Some('@') => {
                        format!("{} {}{}", self.palette.paint(KEY, "@@"), escape(&file.path), first_line(&line))
                    }
                    Some('+') => self.palette.paint(GOOD, &line),
                    Some('-') => self.palette.paint(BAD, &line),
                    Some('\\') => continue,
                    _ => escape(&line),
                };
                text += format!("{:MARGIN$}{shown}", "").trim_end();
                text.push('\n');
            }
        }
        text
    }
}

/// `:12` for the head `@@ -12,4 +12,5 @@`.
fn first_line(head: &str) -> String {
    head.split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())
        .map_or(String::new(), |line| format!(":{line}"))
}
