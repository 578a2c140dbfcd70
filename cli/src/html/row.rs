//! What the table and the charts need of a kernel. `Row` in `page/types.js` reads it.

use crate::phrases::title;
use serde::Serialize;
use std::collections::BTreeSet;
use verifier::{Approximation, Code, Gap, GapKind, KernelReport, Verdict};

/// In characters. The details have a cause in full.
const MAX_CAUSE: usize = 140;
/// They are quoted as names are, but are themselves the cause.
const KEYWORDS: [&str; 8] = ["asm", "case", "delete", "goto", "new", "switch", "throw", "try"];

#[derive(Serialize)]
pub struct Row<'a> {
    name: &'a str,
    title: &'a str,
    path: &'a str,
    line: u32,
    outcome: String,
    guessed: bool,
    approximation: Option<Approximation>,
    seconds: Option<f64>,
    /// The worst of what was found, in a phrase.
    finding: String,
    /// How many other alarms and gaps there are.
    more: usize,
    codes: BTreeSet<Code>,
    /// Of the checks that are `unknown`: each a kind of gap, and its cause with no names.
    causes: BTreeSet<(GapKind, String)>,
}

pub fn of(kernel: &KernelReport) -> Row<'_> {
    let leaves_unknown = |gap: &&Gap| gap.checks.iter().any(|it| kernel.verdicts.get(it) == Some(&Verdict::Unknown));
    let alarms = kernel.alarms.iter().map(title);
    let mut findings = alarms.chain(kernel.gaps.iter().map(|gap| shortened(gap.cause.clone())));
    let condition = kernel.safe_if.as_ref().map(|condition| format!("`{condition}`"));
    Row {
        name: &kernel.name,
        title: kernel.title(),
        path: &kernel.location.path,
        line: kernel.location.line,
        outcome: outcome(kernel),
        guessed: kernel.guessed,
        approximation: kernel.approximation,
        seconds: kernel.timings.map(|it| ((it.proof + it.replay + it.preconditions) * 1e4).round() / 1e4),
        finding: condition.or_else(|| findings.next()).unwrap_or_default(),
        more: if kernel.safe_if.is_some() { 0 } else { (kernel.alarms.len() + kernel.gaps.len()).saturating_sub(1) },
        codes: kernel.alarms.iter().map(|alarm| alarm.code).collect(),
        causes: kernel.gaps.iter().filter(leaves_unknown).map(|gap| (gap.kind, without_names(&gap.cause))).collect(),
    }
}

/// The verdict, with the two kinds of conditional proof set apart.
fn outcome(kernel: &KernelReport) -> String {
    match kernel.verdict() {
        _ if kernel.safe_if.is_some() => "safe-if".into(),
        Verdict::Proved if kernel.guessed => "guess".into(),
        verdict => verdict.to_string(),
    }
}

/// Puts `…` for what is quoted, for paths and for numbers, so that like causes are equal.
fn without_names(cause: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), cause);
    while let Some(first) = rest.chars().next() {
        let is_in_word = |c: char| c.is_alphanumeric() || "_/.".contains(c);
        let word = rest.find(|c| !is_in_word(c)).map_or(rest, |end| &rest[..end]).trim_end_matches('.');
        // An apostrophe inside a word opens nothing.
        let opens = "`'\"".contains(first) && !pattern.ends_with(char::is_alphanumeric);
        let quoted = opens.then(|| rest[1..].find(first)).flatten().map(|inside| inside + 2);
        let keyword = quoted.filter(|&length| KEYWORDS.contains(&&rest[1..length - 1]));
        let quoted = quoted.filter(|_| keyword.is_none());
        let named = (first.is_ascii_digit() || word.contains(['/', '.'])).then_some(word.len());
        let plain = keyword.unwrap_or(word.len().max(first.len_utf8()));
        match quoted.or(named) {
            Some(_) if pattern.ends_with("…, ") => pattern.truncate(pattern.len() - ", ".len()),
            Some(_) if pattern.ends_with("…:") => pattern.truncate(pattern.len() - ":".len()),
            Some(_) => pattern.push('…'),
            None => pattern += &rest[..plain],
        }
        rest = &rest[quoted.or(named).unwrap_or(plain)..];
    }
    shortened(pattern)
}

fn shortened(text: String) -> String {
    text.char_indices().nth(MAX_CAUSE).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use verifier::{Alarm, Witness};

    #[test]
    fn the_finding_is_the_one_that_gives_the_verdict() {
        let alarm = |code, certainty| Alarm::new(code, certainty, Vec::new(), Witness::default());
        let excused = Alarm { safe_if: Some("n > 0".into()), ..alarm(Code::OutOfBounds, Verdict::True) };
        let kernel =
            KernelReport { alarms: vec![excused, alarm(Code::Race, Verdict::Potential)], ..Default::default() };
        assert_eq!(of(&kernel).finding, "true out-of-bounds access to `memory`");
    }

    #[test]
    fn like_causes_have_one_pattern() {
        for (cause, pattern) in [
            ("call to `deposit<é>`, which has no body", "call to …, which has no body"),
            ("unknown type name 'half2' at src/a.cuh:12:3", "unknown type name … at …"),
            ("the kernel's size of `a`, `b`, `c` isn't 32", "the kernel's size of … isn't …"),
            ("a `goto` to `done`", "a `goto` to …"),
            ("an odd ` and sm_80. «x»", "an odd ` and sm_80. «x»"),
        ] {
            assert_eq!(without_names(cause), pattern);
        }
    }
}
