//! Reads the records of a scan, finished or not, in the order of their files.

use crate::header::{self, Header};
use crate::table::Table;
use crate::{FileName, Record, cannot};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use verifier::{Error, FileReport};

pub(crate) const NAME: &str = "results.jsonl";

pub struct Results {
    pub(crate) header: Header,
    pub(crate) path: PathBuf,
    pub(crate) file: File,
    /// The last line for each file, which is the one that holds.
    pub(crate) lines: Table<Line>,
    /// Of the whole lines. A scan that was stopped may have left part of another.
    pub(crate) length: u64,
    /// The numbers of the first lines that hold no record.
    damaged: Vec<u64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) offset: u64,
    pub(crate) length: usize,
}

const DAMAGED_NAMED: usize = 5;

impl Results {
    /// `path` is a scan's folder, or the `results.jsonl` in it.
    pub fn open(path: &Path) -> Result<Results, Error> {
        let folder = path.parent().filter(|_| path.ends_with(NAME)).unwrap_or(path);
        let missing = || Error::Usage(format!("{} holds no scan: it has no {}", path.display(), header::NAME));
        let (header, path) = (Header::read(folder)?.ok_or_else(missing)?, folder.join(NAME));
        let file = File::open(&path).map_err(cannot("read", &path))?;
        Results::index(header, path, file, &std::env::temp_dir())
    }

    pub(crate) fn index(header: Header, path: PathBuf, file: File, scratch: &Path) -> Result<Results, Error> {
        let (mut lines, mut length, mut damaged) = (Table::new_in(scratch)?, 0, Vec::new());
        let (mut reader, mut text) = (BufReader::new(&file), Vec::new());
        for number in 1.. {
            text.clear();
            reader.read_until(b'\n', &mut text).map_err(cannot("read", &path))?;
            if !text.ends_with(b"\n") {
                break;
            }
            match serde_json::from_slice::<Record>(&text) {
                Ok(record) if record.version <= crate::record::VERSION => {
                    lines.insert(&record.name().key(), &Line { offset: length, length: text.len() })?;
                }
                _ => {
                    header::refuse_newer(&text, &path)?;
                    damaged.extend((damaged.len() < DAMAGED_NAMED).then_some(number));
                }
            }
            length += text.len() as u64;
        }
        Ok(Results { header, path, file, lines, length, damaged })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Whether it is a shard, or is not finished.
    pub fn is_partial(&self) -> bool {
        self.header.shard.is_some() || self.header.corpus.is_none()
    }

    /// Sentences on why some files may have no record.
    pub fn doubts(&self) -> Vec<String> {
        let folder = self.folder().display();
        let unfinished = self.header.corpus.is_none().then(|| format!("the scan in {folder} is not finished"));
        unfinished.into_iter().chain(self.damage()).collect()
    }

    pub(crate) fn damage(&self) -> impl Iterator<Item = String> {
        self.damaged.iter().map(|number| format!("{}:{number} is damaged, and is left out", self.path.display()))
    }

    /// A file that is the same as another has that one's kernels here.
    pub fn records(&self) -> impl Iterator<Item = Result<Record, Error>> {
        self.stored_records().map(|record| self.completed(record?))
    }

    pub(crate) fn record(&self, name: &FileName) -> Result<Option<Record>, Error> {
        self.stored_record(name)?.map(|record| self.completed(record)).transpose()
    }

    pub(crate) fn stored_records(&self) -> impl Iterator<Item = Result<Record, Error>> {
        self.lines.entries().map(|entry| self.parse(entry?.1))
    }

    pub(crate) fn stored_record(&self, name: &FileName) -> Result<Option<Record>, Error> {
        self.lines.get(&name.key())?.map(|line| self.parse(line)).transpose()
    }

    pub(crate) fn text(&self, Line { offset, length }: Line) -> Result<Vec<u8>, Error> {
        let mut text = vec![0; length];
        self.file.read_exact_at(&mut text, offset).map_err(cannot("read", &self.path))?;
        Ok(text)
    }

    fn parse(&self, line: Line) -> Result<Record, Error> {
        serde_json::from_slice(&self.text(line)?).map_err(cannot("read", &self.path))
    }

    fn completed(&self, record: Record) -> Result<Record, Error> {
        let Some(name) = &record.same_as else { return Ok(record) };
        Ok(match self.stored_record(name)?.filter(|original| original.digest == record.digest) {
            Some(original) => Record { file: FileReport { path: record.file.path, ..original.file }, ..record },
            None => {
                let cause = format!("the identical file {name} has no record yet; run the scan again");
                record.with_error(cause)
            }
        })
    }
}
