//! Cuts a kernel down, line by line. Each statement has a line, and a block's first line ends in its brace.

/// The line that closes the block which `start` opens, or `start` itself. It may open an `else` block too.
fn closer(lines: &[&str], start: usize) -> usize {
    let mut depth = 1;
    let closes = |line: &&str| {
        depth -= i32::from(line.starts_with('}'));
        let closed = depth == 0;
        depth += i32::from(line.ends_with('{'));
        closed
    };
    let opens = lines[start].ends_with('{');
    lines[start + 1..].iter().position(closes).filter(|_| opens).map_or(start, |after| start + 1 + after)
}

/// The lines without the statement at `start`, then with each of its blocks in its place.
fn cuts<'a>(lines: &[&'a str], start: usize) -> Vec<Vec<&'a str>> {
    let (mut kept, mut end) = (vec![&lines[..0]], start);
    while closer(lines, end) > end {
        kept.push(&lines[end + 1..closer(lines, end)]);
        end = closer(lines, end);
    }
    kept.into_iter().map(|kept| [&lines[..start], kept, &lines[end + 1..]].concat()).collect()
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
            if let Some(smaller) = cuts(&lines, start).into_iter().find(|candidate| fails(&candidate.join("\n"))) {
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
        let text = "a;\nif (x) {\nb;\nfor (;;) {\nc;\n}\n} else {\nd;\n}\ne;";
        assert_eq!(shrink(text, |text| text.contains("for (;;) {\nc;")), "for (;;) {\nc;\n}");
        assert_eq!(shrink(text, |text| text.contains("d;")), "d;");
    }
}
