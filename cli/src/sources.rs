//! The text of the files that a report points into.

use crate::files;
use frontend::text::Text;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use verifier::{Location, split_lines};

#[derive(Default)]
pub struct Sources {
    /// Of each file that has been asked for; none if it cannot be read.
    lines: HashMap<String, Vec<Vec<u8>>>,
    /// By the identity of the file that each stands in for.
    given: HashMap<PathBuf, Vec<u8>>,
}

impl Sources {
    /// For a text that is not on disk.
    pub fn give(&mut self, path: &str, text: &[u8]) {
        self.given.insert(files::identity(Path::new(path)), text.into());
    }

    /// Decoded as it was for the analysis; empty if it cannot be read.
    pub fn text(&self, path: &Path) -> Vec<u8> {
        let given = (!self.given.is_empty()).then(|| self.given.get(&files::identity(path)).cloned()).flatten();
        given.unwrap_or_else(|| Text::read(path).unwrap_or_default().bytes)
    }

    pub fn lines(&mut self, path: &str) -> &[Vec<u8>] {
        if !self.lines.contains_key(path) {
            self.lines
                .insert(path.into(), split_lines(self.text(Path::new(path)).trim_ascii_end()).map(Vec::from).collect());
        }
        &self.lines[path]
    }

    /// The line and the column of a byte, as editors count them.
    pub fn position(&self, path: &str, offset: usize) -> [usize; 2] {
        let text = self.text(Path::new(path));
        let lines: Vec<&[u8]> = split_lines(&text[..offset.min(text.len())]).collect();
        [lines.len(), 1 + lines.last().map_or(0, |line| width(line))]
    }

    /// The text at a place, with no white space, so that reformatting does not change it.
    pub fn squeezed(&mut self, place: &Location) -> String {
        let lines = self.lines(&place.path).iter().skip((place.line as usize).saturating_sub(1));
        let bytes = lines.flat_map(|line| line.iter().chain(b"\n")).skip((place.column as usize).saturating_sub(1));
        let text: Vec<u8> =
            bytes.take(place.length as usize).copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
        String::from_utf8_lossy(&text).into_owned()
    }

    /// The first column of a place and the one after it, on its first line, in UTF-16 units as editors count.
    pub fn columns(&mut self, place: &Location) -> [usize; 2] {
        let start = (place.column as usize).saturating_sub(1);
        let line = self.lines(&place.path).get((place.line as usize).wrapping_sub(1));
        let column = |end: usize| 1 + line.map_or(end, |line| width(&line[..end.min(line.len())]));
        [column(start), column(start + place.length as usize)]
    }
}

/// In UTF-16 units.
fn width(text: &[u8]) -> usize {
    String::from_utf8_lossy(text).trim_start_matches('\u{feff}').encode_utf16().count()
}
