//! Outcomes kept between runs, one file each.
//!
//! An entry's name digests the tool, the options, and the text of every file that the input may include. What a parse
//! read beyond those, as the system's headers, is compared by size and time. An entry appears in one step, and one that
//! cannot be read or written is a miss, so runs may share a folder.

use crate::file::Outcome;
use crate::join::Imports;
use crate::{Contract, Input, Options, builds};
use frontend::closure::{self, Closure, Closures, SYSTEM_FOLDERS};
use serde::{Deserialize, Serialize};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// An entry that has not been used for so many days is deleted.
const DAYS_KEPT: u32 = 30;

/// What clang takes from the environment.
const VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "LD_LIBRARY_PATH"];

pub(crate) struct Cache {
    folder: PathBuf,
    tool: String,
    closures: Closures,
    opened: SystemTime,
}

/// The place of one outcome.
pub(crate) struct Slot {
    path: PathBuf,
    closure: Closure,
    opened: SystemTime,
}

#[derive(Serialize, Deserialize)]
struct Entry<O> {
    /// Those that bear on the input. They are no part of the name, so that a change to one costs only its own files.
    contracts: Vec<Contract>,
    stamps: Vec<(PathBuf, Stamp)>,
    outcome: O,
}

/// The size and the time of the last change, if the file is there.
type Stamp = Option<(u64, SystemTime)>;

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|about| Ok((about.len(), about.modified()?))).ok()
}

fn age(path: &Path) -> Option<Duration> {
    stamp(path)?.1.elapsed().ok()
}

impl Cache {
    pub(crate) fn open(folder: &Path) -> Cache {
        let libclang = frontend::library_path().map(|path| stamp(&path).map(|(size, _)| (path, size)));
        let surroundings =
            (libclang, solver::z3_version(), std::env::current_dir().ok(), VARIABLES.map(std::env::var_os));
        let tool = format!("{} {} {surroundings:?}", env!("CARGO_PKG_VERSION"), crate::ANALYSIS_DIGEST);
        let cache = Cache { folder: folder.join("v1"), tool, closures: Closures::default(), opened: SystemTime::now() };
        cache.sweep();
        cache
    }

    /// At most once a day.
    fn sweep(&self) {
        let marker = self.folder.join("swept");
        if age(&marker).is_some_and(|age| age < DAY) || fs::create_dir_all(&self.folder).is_err() {
            return;
        }
        let _ = fs::write(&marker, "");
        for path in fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|it| it == "entry") && age(&path).is_some_and(|age| age > DAY * DAYS_KEPT) {
                let _ = fs::remove_file(path);
            }
        }
    }

    pub(crate) fn slot(&mut self, input: &Input, imports: &Imports) -> Option<Slot> {
        let mut options = Options { jobs: 0, contracts: Vec::new(), ..input.options.clone() };
        options.frontend.edited.clear();
        let mut closure = Closure::new();
        builds::each(&options).for_each(|build| closure.extend(self.closures.of(&input.path, &build.frontend)));
        let digests: Vec<_> = closure.iter().map(|(path, member)| (path, member.digest.to_string())).collect();
        let key = serde_json::to_vec(&(&self.tool, &input.path, &options, imports, digests)).ok()?;
        let path = self.folder.join(format!("{}.entry", blake3::hash(&key)));
        (!options.timings && !closure.is_empty()).then_some(Slot { path, closure, opened: self.opened })
    }
}

impl Slot {
    pub(crate) fn load(&self, input: &Input) -> Option<Outcome> {
        let bytes = frontend::text::read_bytes(&self.path).ok()?;
        let (checksum, body) = bytes.split_at_checked(blake3::OUT_LEN)?;
        let Entry { contracts, stamps, outcome } =
            serde_json::from_slice(Some(body).filter(|body| blake3::hash(body) == *checksum)?).ok()?;
        let is_current = contracts == relevant_contracts(input, &outcome)
            && stamps.iter().all(|(path, known)| stamp(path) == *known)
            && !self.is_edited(input, &outcome);
        if is_current && age(&self.path).is_some_and(|age| age > DAY) {
            let _ = fs::File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        is_current.then_some(outcome)
    }

    pub(crate) fn store(&self, input: &Input, outcome: &Outcome) {
        let absent = outcome.missing.iter().flat_map(|name| SYSTEM_FOLDERS.map(|folder| Path::new(folder).join(name)));
        let is_digested = |path: &PathBuf| closure::absolute(path).is_some_and(|path| self.closure.contains_key(&path));
        let others: Vec<PathBuf> = outcome.read.iter().map(PathBuf::from).filter(|path| !is_digested(path)).collect();
        let rivals = self.rivals(input, &others);
        let stamps: Vec<(PathBuf, Stamp)> =
            others.into_iter().chain(absent).chain(rivals).map(|path| (path.clone(), stamp(&path))).collect();
        // The parse may have seen a file that changed under it, in either state.
        let is_settled = stamps.iter().all(|(_, stamp)| stamp.is_none_or(|(_, changed)| changed < self.opened))
            && self.closure.iter().all(|(path, member)| member.is_current(path));
        if is_settled && outcome.report.error.is_none() && !self.is_edited(input, outcome) {
            let _ = self.write(&Entry { contracts: relevant_contracts(input, outcome), stamps, outcome });
        }
    }

    /// Where a new file could take the place of one that a macro names. The closure watches those that are spelt out.
    fn rivals(&self, input: &Input, read: &[PathBuf]) -> Vec<PathBuf> {
        let includers = self.closure.iter().filter(|(_, member)| member.includes.is_computed);
        let mut folders: Vec<&Path> = includers.filter_map(|(path, _)| path.parent()).collect();
        let given: Vec<&Path> = input.options.frontend.include_folders().filter(|_| !folders.is_empty()).collect();
        folders.extend(&given);
        let names = read.iter().flat_map(|path| given.iter().filter_map(|folder| path.strip_prefix(folder).ok()));
        names.flat_map(|name| folders.iter().map(move |folder| folder.join(name))).collect()
    }

    fn write(&self, entry: &Entry<&Outcome>) -> std::io::Result<()> {
        let body = serde_json::to_vec(entry)?;
        let mut file = tempfile::Builder::new().suffix(".entry").tempfile_in(self.path.with_file_name(""))?;
        file.write_all(&[blake3::hash(&body).as_bytes(), &body[..]].concat())?;
        file.persist(&self.path).map(drop).map_err(|failure| failure.error)
    }

    /// Whether a text in memory stands in for one of the files.
    fn is_edited(&self, input: &Input, outcome: &Outcome) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        let files = || self.closure.keys().map(PathBuf::as_path).chain(outcome.read.iter().map(Path::new));
        let mut edited = input.options.frontend.edited.iter().map(|(path, _)| real(Path::new(path)));
        edited.any(|edited| files().any(|file| real(file) == edited))
    }
}

fn relevant_contracts(input: &Input, outcome: &Outcome) -> Vec<Contract> {
    let is_relevant =
        |contract: &&Contract| outcome.names.as_ref().is_none_or(|names| names.has_kernel(&contract.kernel));
    input.options.contracts.iter().filter(is_relevant).cloned().collect()
}
