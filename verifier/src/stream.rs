//! Any number of files, each checked by itself, with none held in memory but those being worked on.

use crate::file::{CHECK, Outcome};
use crate::join::Imports;
use crate::unit::Unit;
use crate::workers::Pulse;
use crate::{Error, FileReport, Isolation, Options, Pool};
use frontend::sketch;
use frontend::text::Text;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A file, and the folder that its path, its options and its report are relative to.
#[derive(Serialize, Deserialize)]
pub struct Placed {
    /// The caller's, to know the report by.
    pub number: u64,
    pub folder: PathBuf,
    pub path: PathBuf,
    pub options: Options,
}

/// Takes files as workers fall free, and gives each report to `sink` when it is ready. Options that name nothing in a
/// file are no error. It always forks, as for [`Isolation::Workers`], since each file has a working folder of its own.
pub fn check_each(
    pool: Pool,
    files: impl Iterator<Item = Placed>,
    sink: &mut dyn FnMut(u64, FileReport) -> Result<(), Error>,
) -> Result<(), Error> {
    let task = |Placed { folder, path, options, .. }: &Placed, pulse: Pulse| {
        std::env::set_current_dir(folder)
            .map_err(|cause| Error::Environment(format!("cannot enter {}: {cause}", folder.display())))?;
        match CHECK.run_on_input(path, options, &Imports::default(), &Unit::of_file, pulse) {
            Err(Error::Usage(cause)) => Err(Error::File(cause)),
            outcome => outcome.map(|Outcome { mut report, .. }| {
                report.warnings.extend(hidden_kernels(path, &report));
                report
            }),
        }
    };
    let pool = Pool { isolation: Isolation::Workers, ..pool };
    pool.run(files.map(|file| (file.path.clone(), file)), &task, &mut |file, result| {
        sink(file.number, result.unwrap_or_else(|cause| Outcome::of_error(&file.path, cause).report))
    })
}

/// `check` refuses a file with no kernel. Among thousands, one whose `#if` hides them all would pass unseen.
fn hidden_kernels(path: &Path, report: &FileReport) -> Option<String> {
    let text = Text::read(path).ok().filter(|_| report.kernels.is_empty() && report.error.is_none())?;
    let name = sketch::names(&text.bytes).defined.pop_first()?;
    Some(format!("no kernel was checked, though the text defines `{name}`; it may need a macro, given with -D"))
}
