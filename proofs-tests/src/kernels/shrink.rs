//! Cuts a kernel down, line by line. Each statement has a line, and a block's first line ends in its brace.

/// The line that closes the block which `start` opens, or `start` itself.
fn end_of(lines: &[&str], start: usize) -> usize {
    let mut depth = 0;
    let closes = lines[start..].iter().position(|line| {
        depth += i32::from(line.ends_with('{')) - i32::from(line.starts_with('}'));
        depth <= 0
    });
    start + closes.unwrap_or(0)
}

/// Drops statements, and the blocks around statements, for as long as `fails` holds.
pub(super) fn shrink(text: &str, mut fails: impl FnMut(&str) -> bool) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    loop {
        let before = lines.len();
        for start in (0..before).rev() {
            if start >= lines.len() || lines[start].starts_with('}') || lines[start].contains("__requires") {
                continue;
            }
            let end = end_of(&lines, start);
            let mut candidates = vec![[&lines[..start], &lines[end + 1..]].concat()];
            candidates
                .extend((end > start).then(|| [&lines[..start], &lines[start + 1..end], &lines[end + 1..]].concat()));
            if let Some(smaller) = candidates.into_iter().find(|candidate| fails(&candidate.join("\n"))) {
                lines = smaller;
            }
        }
        if lines.len() == before {
            return lines.join("\n");
        }
    }
}

pub(super) fn indented(text: &str) -> String {
    let mut depth = 0usize;
    let indent = |line: &str| {
        depth = depth.saturating_sub(line.starts_with('}').into());
        let indented = format!("{}{line}\n", "  ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    };
    text.lines().map(indent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_what_the_failure_needs() {
        let text = "a;\nif (x) {\nb;\nfor (;;) {\nc;\n}\nd;\n}\ne;";
        assert_eq!(shrink(text, |text| text.contains("for (;;) {\nc;")), "for (;;) {\nc;\n}");
    }
}
