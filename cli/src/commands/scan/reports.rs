//! What people read of a scan, all made in one pass over its records.

use super::spreadsheet::Spreadsheet;
use crate::files::{self, Draft, unwritable};
use crate::html::Page;
use crate::status::Status;
use crate::terminal::{self, Palette, escape};
use crate::text::Tally;
use clap::ColorChoice;
use scan::Results;
use std::path::Path;
use verifier::Error;

pub fn write(folder: &Path) -> Result<Status, Error> {
    let results = Results::open(folder)?;
    results.doubts().iter().for_each(|doubt| terminal::warning(doubt));
    let [html_path, csv_path] = ["report.html", "kernels.csv"].map(|name| results.folder().join(name));
    let (mut html, mut csv) = (Draft::of(&html_path)?, Draft::of(&csv_path)?);
    let title = format!("Scan in {}", files::absolute(results.folder()).file_name().unwrap_or_default().display());
    let mut page = Page::new(&mut html, &title).map_err(unwritable(&html_path))?;
    let mut spreadsheet = Spreadsheet::new(&mut csv).map_err(unwritable(&csv_path))?;
    let (mut tally, mut has_analysis, mut first_error) = (Tally::default(), false, None);
    for record in results.records() {
        let record = record?;
        spreadsheet.add(&record).map_err(unwritable(&csv_path))?;
        if !record.file.path.is_empty() || record.file.error.is_some() {
            let same_as = record.same_as.as_ref().map(ToString::to_string);
            page.add(&record.source, same_as.as_deref(), &record.file).map_err(unwritable(&html_path))?;
            tally.add(&record.file);
        }
        has_analysis |= record.digest.is_some() && (record.file.error.is_none() || !record.file.kernels.is_empty());
        first_error = first_error.or(record.file.error);
    }
    spreadsheet.finish().map_err(unwritable(&csv_path))?;
    page.finish().map_err(unwritable(&html_path))?;
    csv.publish().and_then(|()| html.publish())?;
    terminal::print(&tally.line(Palette::new(ColorChoice::Auto, &std::io::stdout())))?;
    terminal::eprint(&format!("wrote {}\n", escape(&html_path.display().to_string())));
    // A shard may well get no file, or only a bad one.
    if has_analysis || results.is_partial() {
        return Ok(Status::Success);
    }
    Err(Error::Usage(
        first_error.map_or("the sources have no CUDA file".into(), |it| format!("no file could be analysed: {it}")),
    ))
}
