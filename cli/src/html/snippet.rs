//! The source round an alarm, cut where its marks start and end. `Snippet` in `page/types.js` reads it.

use serde::Serialize;
use std::collections::BTreeSet;
use verifier::{Excerpts, Location, SourceLine};

/// A report's excerpts hold the lines of all its alarms; these many round a place are this alarm's.
const CONTEXT: u32 = 3;

/// Consecutive lines of one file.
#[derive(Serialize)]
pub struct Snippet {
    path: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    number: u32,
    /// Each with the positions of the locations that cover it.
    parts: Vec<(String, Vec<usize>)>,
    /// The positions of the locations that start on it.
    sides: Vec<usize>,
}

pub fn all(places: &[Location], excerpts: &Excerpts) -> Vec<Snippet> {
    let mut snippets = Vec::new();
    for (path, lines) in excerpts {
        let own: Vec<(usize, &Location)> = places.iter().enumerate().filter(|(_, place)| place.path == *path).collect();
        let is_near = |line: &&SourceLine| own.iter().any(|(_, place)| place.line.abs_diff(line.line) <= CONTEXT);
        let near: Vec<&SourceLine> = lines.iter().filter(is_near).collect();
        for run in near.chunk_by(|a, b| b.line.checked_sub(a.line) == Some(1)) {
            snippets.push(Snippet { path: path.clone(), lines: run.iter().map(|line| marked(line, &own)).collect() });
        }
    }
    snippets
}

fn marked(SourceLine { line, text, cut }: &SourceLine, places: &[(usize, &Location)]) -> Line {
    let extent = |place: &Location| {
        let start = (place.column as usize).saturating_sub(1);
        let [start, end] = [start, start + place.length.max(1) as usize].map(|at| at.saturating_sub(cut[0] as usize));
        start..end
    };
    let own = places.iter().filter(|(_, place)| place.line == *line);
    let marks: Vec<_> = own.map(|&(side, place)| (side, extent(place))).collect();
    let ends = marks.iter().flat_map(|(_, extent)| [extent.start, extent.end]).chain([0, text.len()]);
    let ends: BTreeSet<usize> = ends.filter(|&at| text.is_char_boundary(at)).collect();
    let parts = ends.iter().zip(ends.iter().skip(1)).map(|(&start, &end)| {
        let covering = marks.iter().filter(|(_, extent)| extent.contains(&start));
        (spaced(&text[start..end]), covering.map(|&(side, _)| side).collect())
    });
    let [before, after] = cut.map(|bytes| (bytes > 0).then(|| ("…".to_owned(), Vec::new())));
    let parts = before.into_iter().chain(parts).chain(after).collect();
    Line { number: *line, parts, sides: marks.iter().map(|&(side, _)| side).collect() }
}

/// A tab would be escaped like any other control.
pub fn spaced(text: &str) -> String {
    text.replace('\t', "    ")
}
