//! The folder that a scan writes to. However it is stopped, what it leaves is a scan that can be read and resumed.

use crate::header::{self, Header};
use crate::results::{self, Line, Results};
use crate::table::Table;
use crate::{Event, FileName, Record, cannot};
use std::fs::{self, File, TryLockError};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use verifier::Error;

/// Hidden, so that a scan of the folder around them passes them by.
const LOCK: &str = ".lock";
const SCRATCH: &str = ".work";
const SNAPSHOTS: &str = ".sources";

/// The workers of a scan that was just killed hold its lock a moment longer.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Store {
    /// Canonical.
    folder: PathBuf,
    pub(crate) results: Results,
    /// The files that this run has seen, and by their bare names the sources that it has listed or failed to.
    seen: Table<bool>,
    _lock: File,
}

impl Store {
    pub(crate) fn open(folder: &Path, header: Header, observe: &mut dyn FnMut(Event)) -> Result<Store, Error> {
        fs::create_dir_all(folder).map_err(cannot("create", folder))?;
        let (lock, path) = (lock(folder)?, folder.join(results::NAME));
        let header = match Header::read(folder)? {
            Some(old) => header.continuing(old),
            None if path.exists() => Err(format!("a {} with no {}", results::NAME, header::NAME)),
            None => Ok(header),
        };
        let header =
            header.map_err(|what| Error::Usage(format!("{} holds {what}; choose another folder", folder.display())))?;
        let folder = folder.canonicalize().map_err(cannot("read", folder))?;
        let scratch = folder.join(SCRATCH);
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch).map_err(cannot("create", &scratch))?;
        write_header(&folder, &header)?;
        let file = File::options().read(true).append(true).create(true).open(&path).map_err(cannot("write", &path))?;
        let results = Results::index(header, path, file, &scratch)?;
        results.damage().for_each(|sentence| observe(Event::Warning(sentence)));
        results.file.set_len(results.length).map_err(cannot("write", &results.path))?;
        Ok(Store { seen: Table::new_in(&scratch)?, folder, results, _lock: lock })
    }

    /// Emptied by each run.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.folder.join(SCRATCH)
    }

    pub(crate) fn snapshots(&self) -> PathBuf {
        self.folder.join(SNAPSHOTS)
    }

    /// The file's record outlives this run.
    pub(crate) fn keep(&mut self, name: &FileName) -> Result<(), Error> {
        self.seen.insert(&name.key(), &true)
    }

    /// If it was listed, the records of the files that it no longer has will go.
    pub(crate) fn note_source(&mut self, name: &str, was_listed: bool) -> Result<(), Error> {
        self.seen.insert(name, &was_listed)
    }

    pub(crate) fn append(&mut self, record: &Record) -> Result<(), Error> {
        let Results { file, path, lines, length, .. } = &mut self.results;
        let mut text = serde_json::to_vec(record).map_err(cannot("write", path))?;
        text.push(b'\n');
        if let Err(cause) = file.write_all(&text) {
            let _ = file.set_len(*length);
            return Err(cannot("write", path)(format!("{cause}; the same command resumes the scan")));
        }
        lines.insert(&record.name().key(), &Line { offset: *length, length: text.len() })?;
        *length += text.len() as u64;
        self.keep(&record.name())
    }

    /// Puts the records in order, without those that others have replaced.
    pub(crate) fn finish(self, corpus: String, observe: &mut dyn FnMut(Event)) -> Result<(), Error> {
        let mut last_stranger = String::new();
        replace(&self.folder, results::NAME, |out| {
            for entry in self.results.lines.entries() {
                let (key, line) = entry?;
                let source = key.split('\0').next().unwrap_or_default();
                let was_listed = self.seen.get(source)?;
                if was_listed.is_none() && source != last_stranger {
                    observe(Event::Warning(format!("{source} is not among the sources; its earlier records are kept")));
                    last_stranger = source.into();
                }
                if was_listed != Some(true) || self.seen.get(&key)?.is_some() {
                    out.write_all(&self.results.text(line)?).map_err(cannot("write", &self.results.path))?;
                }
            }
            Ok(())
        })?;
        write_header(&self.folder, &Header { corpus: Some(corpus), ..self.results.header.clone() })?;
        let _ = fs::remove_dir_all(self.scratch());
        Ok(())
    }
}

fn lock(folder: &Path) -> Result<File, Error> {
    let (file, start) = (File::create(folder.join(LOCK)).map_err(cannot("write to", folder))?, Instant::now());
    // Any other failure is that of a file system with no locks, as some clusters have.
    while let Err(TryLockError::WouldBlock) = file.try_lock() {
        if start.elapsed() > LOCK_PATIENCE {
            return Err(Error::Usage(format!("another scan is writing to {}", folder.display())));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(file)
}

fn write_header(folder: &Path, header: &Header) -> Result<(), Error> {
    replace(folder, header::NAME, |out| {
        serde_json::to_writer_pretty(out, header).map_err(cannot("write", &folder.join(header::NAME)))
    })
}

/// In one step, so that a reader sees the old file or the new.
fn replace(folder: &Path, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Error> {
    let (draft, path) = (folder.join(SCRATCH).join(name), folder.join(name));
    let mut out = BufWriter::new(File::create(&draft).map_err(cannot("write", &path))?);
    let written = write(&mut out).and_then(|()| {
        let synced = out.flush().and_then(|()| out.get_ref().sync_all());
        synced.and_then(|()| fs::rename(&draft, &path)).map_err(cannot("write", &path))
    });
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}
