//! `kernels.csv`: a row for each kernel, and one for each error.

use scan::Record;
use std::io::Write;
use verifier::{Check, KernelReport};

const OF_FILE: [&str; 5] = ["source", "commit", "path", "same_as", "error"];
const OF_KERNEL: [&str; 11] = [
    "kernel",
    "instance",
    "defined_at",
    "verdict",
    "approximation",
    "guessed",
    "alarms",
    "safe_if",
    "fix",
    "gap",
    "seconds",
];

pub struct Spreadsheet<W: Write>(csv::Writer<W>);

impl<W: Write> Spreadsheet<W> {
    pub fn new(mut out: W) -> csv::Result<Spreadsheet<W>> {
        // Without this mark, Excel does not read UTF-8.
        out.write_all("\u{feff}".as_bytes())?;
        let mut writer = csv::Writer::from_writer(out);
        let names = OF_FILE.into_iter().chain(OF_KERNEL).map(String::from);
        writer.write_record(names.chain(Check::ALL.map(|check| check.to_string())))?;
        Ok(Spreadsheet(writer))
    }

    pub fn add(&mut self, record: &Record) -> csv::Result<()> {
        let failure =
            record.file.error.iter().map(|error| (Some(error), vec![None; OF_KERNEL.len() + Check::ALL.len()]));
        for (error, rest) in failure.chain(record.file.kernels.iter().map(|kernel| (None, cells(kernel)))) {
            let first: [_; OF_FILE.len()] = [
                Some(record.source.clone()),
                record.origin.as_ref().and_then(|origin| origin.commit.clone()),
                Some(record.file.path.clone()),
                record.same_as.as_ref().map(ToString::to_string),
                error.cloned(),
            ];
            self.0.write_record(first.into_iter().chain(rest).map(|cell| as_text(&cell.unwrap_or_default())))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

fn cells(kernel: &KernelReport) -> Vec<Option<String>> {
    let own: [_; OF_KERNEL.len()] = [
        Some(kernel.name.clone()),
        kernel.instance.clone(),
        Some(kernel.location.to_string()),
        Some(kernel.verdict().to_string()),
        kernel.approximation.map(|class| class.to_string()),
        Some(kernel.guessed.to_string()),
        Some(kernel.alarms.len().to_string()),
        kernel.safe_if.clone(),
        kernel.fix.as_ref().map(|fix| fix.summary.clone()),
        kernel.gaps.first().map(|gap| gap.cause.clone()),
        kernel.timings.map(|it| format!("{:.3}", it.proof + it.replay + it.preconditions)),
    ];
    own.into_iter().chain(Check::ALL.map(|check| kernel.verdicts.get(&check).map(ToString::to_string))).collect()
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let cell = crate::terminal::escape(cell);
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
