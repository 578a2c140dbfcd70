//! The report as one page that needs no network.
//!
//! The markup is the same for every report. What a user or a file supplied is only in the chunks, as base64, and the
//! page's script sets it as text. A chunk is a pair of elements: rows, which are read when the page opens, and their
//! details, which are read when a kernel is opened.

mod details;
mod picture;
mod row;
mod snippet;

use crate::terminal::escape;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::io::{self, Write};
use verifier::{FileReport, Report};

const HEAD: &str = include_str!("page/head.html");
const BODY: &str = include_str!("page/body.html");
const STYLE: &str =
    concat!(include_str!("page/base.css"), include_str!("page/overview.css"), include_str!("page/kernel.css"));
const SCRIPT: &str = concat!(
    include_str!("page/types.js"),
    include_str!("page/dom.js"),
    include_str!("page/data.js"),
    include_str!("page/view.js"),
    include_str!("page/charts.js"),
    include_str!("page/table.js"),
    include_str!("page/picture.js"),
    include_str!("page/kernel.js"),
    include_str!("page/main.js"),
);

/// Of JSON. It bounds the writer's memory, and what the browser decodes to show one kernel.
const CHUNK_BYTES: usize = 1 << 20;

pub struct Page<W> {
    out: W,
    rows: List,
    /// One for each row that is a kernel.
    details: List,
}

/// The items of a JSON array.
#[derive(Default)]
struct List(Vec<u8>);

impl<W: Write> Page<W> {
    pub fn new(mut out: W, title: &str) -> io::Result<Page<W>> {
        let hash = |text| BASE64_STANDARD.encode(Sha256::digest(text));
        let head = HEAD.replace("{script}", &hash(SCRIPT)).replace("{style}", &hash(STYLE));
        let title = escape(title).replace('&', "&amp;").replace('<', "&lt;");
        write!(out, "{head}<title>{title}</title>\n<style>{STYLE}</style>\n{BODY}")?;
        Ok(Page { out, rows: List::default(), details: List::default() })
    }

    /// `source` names the repository, or is empty. `same_as` names the identical file whose report this is a copy of.
    pub fn add(&mut self, source: &str, same_as: Option<&str>, file: &FileReport) -> io::Result<()> {
        self.rows.push(&json!({"source": source, "file": file.path, "sameAs": same_as, "error": file.error}))?;
        for kernel in &file.kernels {
            self.rows.push(&row::of(kernel))?;
            self.details.push(&details::of(kernel, file))?;
            self.write_chunk_of(CHUNK_BYTES)?;
        }
        self.write_chunk_of(CHUNK_BYTES)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_chunk_of(1)?;
        writeln!(self.out, "<script type=\"module\">{SCRIPT}</script>\n</body>\n</html>")?;
        self.out.flush()
    }

    /// Does nothing until there are so many bytes.
    fn write_chunk_of(&mut self, bytes: usize) -> io::Result<()> {
        if self.rows.0.len() + self.details.0.len() >= bytes {
            for (class, list) in [("rows", &mut self.rows), ("details", &mut self.details)] {
                writeln!(self.out, "<script type=\"text/plain\" class=\"{class}\">{}</script>", list.take_packed()?)?;
            }
        }
        Ok(())
    }
}

impl List {
    fn push(&mut self, item: &impl Serialize) -> io::Result<()> {
        let mut value = serde_json::to_value(item)?;
        escape_strings(&mut value);
        self.0.extend((!self.0.is_empty()).then_some(b','));
        Ok(serde_json::to_writer(&mut self.0, &value)?)
    }

    fn take_packed(&mut self) -> io::Result<String> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        [b"[", &std::mem::take(&mut self.0)[..], b"]"].into_iter().try_for_each(|bytes| gzip.write_all(bytes))?;
        Ok(BASE64_STANDARD.encode(gzip.finish()?))
    }
}

/// A browser obeys bidirectional controls as a terminal does.
fn escape_strings(value: &mut Value) {
    match value {
        Value::String(text) => *text = escape(text),
        Value::Array(items) => items.iter_mut().for_each(escape_strings),
        Value::Object(fields) => fields.values_mut().for_each(escape_strings),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// The page of one run.
pub fn render(report: &Report) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut page = Page::new(&mut bytes, "faial-rs report")?;
    report.files.iter().try_for_each(|file| page.add("", None, file))?;
    page.finish()?;
    String::from_utf8(bytes).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_writer_holds_less_than_a_chunk_however_many_kernels_a_file_has() {
        let kernel = verifier::KernelReport { assumptions: vec!["x".repeat(1000)], ..Default::default() };
        let file = FileReport { kernels: vec![kernel; 3000], ..FileReport::default() };
        let mut page = Page::new(Vec::new(), "").unwrap();
        page.add("source", None, &file).unwrap();
        assert!(page.rows.0.len() + page.details.0.len() < CHUNK_BYTES);
        assert_eq!(String::from_utf8(page.out).unwrap().matches("class=\"details\"").count(), 3);
    }

    #[test]
    fn a_title_stays_text() {
        let page = Page::new(Vec::new(), "</title>&{script}\u{202e}").unwrap();
        assert!(String::from_utf8(page.out).unwrap().contains(r"<title>&lt;/title>&amp;{script}\u202e</title>"));
    }
}
