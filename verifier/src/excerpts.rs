//! The lines of source round a file's alarms.

use crate::{Excerpts, FileReport, Location, Options, SourceLine};
use std::collections::BTreeMap;
use std::path::Path;

/// Lines before and after a place.
const CONTEXT: u32 = 3;
/// For one file's report. The places come first, and their context gets what is left.
const MAX_LINES: usize = 4000;
const MAX_LINE_BYTES: usize = 300;
/// The bytes that a long line keeps before its first place.
const LEAD: usize = 60;

/// A file that cannot be read, such as a built-in header, has none.
pub(crate) fn of(report: &FileReport, options: &Options) -> Excerpts {
    let alarms = report.kernels.iter().flat_map(|kernel| &kernel.alarms);
    let places: Vec<&Location> = alarms.flat_map(|alarm| &alarm.locations).filter(|place| place.line > 0).collect();
    let context = places.iter().flat_map(|place| {
        let lines = place.line.saturating_sub(CONTEXT).max(1)..=place.line.saturating_add(CONTEXT);
        lines.map(|line| (place.path.as_str(), line, u32::MAX))
    });
    let mut first_columns = BTreeMap::new();
    for (path, line, column) in places.iter().map(|it| (it.path.as_str(), it.line, it.column)).chain(context) {
        if first_columns.len() < MAX_LINES {
            let first = first_columns.entry((path, line)).or_insert(column);
            *first = column.min(*first);
        }
    }
    let (wanted, mut excerpts) = (Vec::from_iter(first_columns), Excerpts::new());
    for of_file in wanted.chunk_by(|a, b| a.0.0 == b.0.0) {
        let path = of_file[0].0.0;
        let Ok(text) = options.frontend.text_of(Path::new(path)) else { continue };
        let lines: Vec<&[u8]> = split_lines(text.trim_ascii_end()).collect();
        let found = of_file
            .iter()
            .filter_map(|&((_, line), column)| Some(source_line(line, lines.get(line as usize - 1)?, column as usize)));
        excerpts.insert(path.to_owned(), found.collect());
    }
    excerpts
}

/// As clang counts them: a line ends with LF, CRLF or a lone CR.
pub fn split_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = bytes.split(|&byte| byte == b'\n');
    lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}

/// A `column` beyond the line means that it has no place.
fn source_line(line: u32, bytes: &[u8], column: usize) -> SourceLine {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.extend(chunk.valid().chars().chain(chunk.invalid().iter().map(|_| '?')));
    }
    let boundary = |at: usize| (0..=at.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let is_far = text.len() > MAX_LINE_BYTES && (MAX_LINE_BYTES / 2..=text.len()).contains(&column);
    let start = if is_far { boundary(column - LEAD) } else { 0 };
    let end = boundary(start + MAX_LINE_BYTES);
    SourceLine { line, text: text[start..end].into(), cut: [start as u32, (text.len() - end) as u32] }
}
