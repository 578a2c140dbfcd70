//! Finds, in the repository around a file, the headers that no other folder has.
//!
//! Each is served to clang by a header of the same name that forwards to it, and only if no later folder has that name.
//! Adding its whole folder would let the repository replace the built-in headers, or the system's.

use crate::prelude::Hints;
use crate::text::{Encoding, Text};
use crate::{Options, closure, headers, options, sketch};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, Instant};
use walkdir::{DirEntry, WalkDir};

/// Exists only in memory.
const FORWARDERS: &str = "/faial-rs/found";

const MAX_ENTRIES: usize = 200_000;
const MAX_TIME: Duration = Duration::from_secs(5);
/// The most headers whose own includes are looked for ahead of clang, and the most bytes in one.
const MAX_SCANNED: usize = 2_000;
const MAX_BYTES: u64 = 4 << 20;

pub(crate) type Index = FxHashMap<OsString, Vec<PathBuf>>;

/// Its paths are absolute.
pub struct Repository<'o> {
    options: &'o Options,
    main: PathBuf,
    /// Paths by file name. Made when a header is first missed.
    index: OnceCell<Index>,
    /// By the name in the `#include`.
    found: BTreeMap<String, PathBuf>,
    scanned: FxHashSet<PathBuf>,
    /// The headers that clang cannot read as they are saved.
    decoded: Vec<(String, Vec<u8>)>,
    /// Names in angle brackets, with the first file that includes each. Most are the system's.
    includers: FxHashMap<String, PathBuf>,
    /// An included pipe or device, which clang might read for ever.
    pub endless: Option<PathBuf>,
    pub hints: Hints,
}

impl<'o> Repository<'o> {
    /// Looks for the quoted includes that the text shows, to spare a parse that would miss them.
    pub fn around(main: &Path, options: &'o Options) -> Option<Repository<'o>> {
        let (main, (index, found, scanned, decoded, includers, hints)) = (closure::absolute(main)?, Default::default());
        let mut repository =
            Repository { options, main: main.clone(), index, found, scanned, decoded, includers, endless: None, hints };
        repository.scan(main);
        options.forced_files().filter_map(|file| file.canonicalize().ok()).for_each(|file| repository.scan(file));
        Some(repository)
    }

    /// Looks for headers that clang has missed, and tells whether any is new.
    pub fn add(&mut self, missing: &[String]) -> bool {
        let before = self.found.len();
        for name in missing {
            let includer = self.includers.get(name).unwrap_or(&self.main).clone();
            self.find(name, &includer).into_iter().for_each(|header| self.scan(header));
        }
        self.found.len() > before
    }

    pub fn flags(&self) -> impl Iterator<Item = String> {
        (!self.found.is_empty()).then(|| format!("-I{FORWARDERS}")).into_iter()
    }

    /// The path and text of each header that is served from memory.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let forwarder = |(name, path): (&String, &PathBuf)| {
            let text = format!(
                "#if __has_include_next(<{name}>)\n#include_next <{name}>\n#else\n#include \"{}\"\n#endif\n",
                path.display()
            );
            (format!("{FORWARDERS}/{name}"), text.into())
        };
        self.found.iter().map(forwarder).chain(self.decoded.clone()).collect()
    }

    /// The folders that `-I` would have to name, for the found headers among `included`.
    pub fn folders_of(&self, included: impl Iterator<Item = String>) -> Vec<String> {
        let included: FxHashSet<PathBuf> =
            included.take_while(|_| !self.found.is_empty()).filter_map(|path| fs::canonicalize(path).ok()).collect();
        let used = self.found.iter().filter(|(_, path)| path.canonicalize().is_ok_and(|path| included.contains(&path)));
        let mut folders: Vec<String> = used.map(|(name, path)| shown(base(path, name))).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    fn scan(&mut self, first: PathBuf) {
        let mut pending = VecDeque::from([first]);
        while let Some(file) = pending.pop_front().filter(|_| self.scanned.len() < MAX_SCANNED) {
            let is_small = fs::metadata(&file).is_ok_and(|about| about.is_file() && about.len() <= MAX_BYTES);
            if !(is_small || file == self.main) || !self.scanned.insert(file.clone()) {
                continue;
            }
            let text = match self.options.edited_text(&file) {
                Some(edited) => Text { bytes: edited.into(), ..Text::default() },
                None => Text::read(&file).unwrap_or_default(),
            };
            let includes = sketch::includes(&text.bytes);
            self.hints.add(&text.bytes, &includes);
            if text.encoding != Encoding::Plain && file != self.main {
                self.decoded.push((shown(&file), text.bytes));
            }
            for (name, is_quoted) in includes.names {
                let folders = file.parent().filter(|_| is_quoted || name.starts_with('/')).into_iter();
                let mut paths = folders.chain(self.options.include_folders()).map(|folder| folder.join(&name));
                if let Some(path) = paths.find(|path| path.exists() && !path.is_dir()) {
                    let is_endless = !path.is_file() && path != Path::new("/dev/null");
                    self.endless = self.endless.take().or(is_endless.then(|| path.clone()));
                    pending.extend(path.canonicalize());
                } else if is_quoted || self.index.get().is_some() {
                    pending.extend(self.find(&name, &file));
                } else {
                    self.includers.entry(name).or_insert_with(|| file.clone());
                }
            }
        }
    }

    /// The nearest match, unless the name has one already.
    fn find(&mut self, name: &str, includer: &Path) -> Option<PathBuf> {
        let is_plain = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
        if !is_plain || !is_spellable(name) || name.contains('>') || headers::has(name) || self.found.contains_key(name)
        {
            return None;
        }
        let index = self.index.get_or_init(|| index(root(self.main.parent().unwrap_or(&self.main)), &self.main));
        let nearest = nearest(index, name, includer)?;
        self.found.insert(name.into(), nearest.clone());
        Some(nearest)
    }
}

pub(crate) fn nearest(index: &Index, name: &str, includer: &Path) -> Option<PathBuf> {
    let matches = index.get(Path::new(name).file_name()?)?.iter().filter(|path| {
        let is_usable = || path.to_str().is_some_and(is_spellable) && path.is_file();
        path.ends_with(name) && *path != includer && is_usable() && !is_in_builtin_library(path, name)
    });
    matches.min_by_key(|path| (distance(includer, path), *path)).cloned()
}

/// A path from the current folder, if it lies there.
pub fn shown(path: &Path) -> String {
    let inside = std::env::current_dir().ok().and_then(|current| path.strip_prefix(current).ok());
    let path = inside.unwrap_or(path).display().to_string();
    if path.is_empty() { ".".into() } else { path }
}

fn is_spellable(path: &str) -> bool {
    !path.contains(|letter: char| letter.is_control() || letter == '"')
}

/// The folder in which `name` leads to `path`.
fn base<'p>(path: &'p Path, name: &str) -> &'p Path {
    path.ancestors().nth(Path::new(name).components().count()).unwrap_or(path)
}

/// A copy of a library whose other headers are built in would clash with them.
fn is_in_builtin_library(path: &Path, name: &str) -> bool {
    let base = base(path, name);
    let library = name.split_inclusive('/').next().filter(|first| first.ends_with('/'));
    let has_twin = |library| headers::names().any(|known| known.starts_with(library) && base.join(known).is_file());
    options::is_toolkit(base) || library.is_some_and(has_twin)
}

/// The folders up from `from`, and then down to `to`.
fn distance(from: &Path, to: &Path) -> (usize, usize) {
    let common = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    (from.components().count() - common, to.components().count() - common)
}

/// The nearest folder with `.git`; or else the current one, if the file is under it; or else the file's own.
pub fn root(folder: &Path) -> &Path {
    let current = std::env::current_dir().ok();
    let is_current = |above: &&Path| Some(*above) == current.as_deref();
    let checkout = folder.ancestors().find(|above| above.join(".git").exists());
    checkout.or_else(|| folder.ancestors().find(is_current)).unwrap_or(folder)
}

/// Walks outwards from the file, so that the limits cut off what is farthest. Links to folders are not followed.
pub(crate) fn index(root: &Path, main: &Path) -> Index {
    let (folder, start) = (main.parent().unwrap_or(main), Instant::now());
    let rings = folder.ancestors().zip(main.ancestors()).take_while(|(outer, _)| outer.starts_with(root));
    let entries = rings.flat_map(|(outer, inner)| {
        let is_wanted =
            move |entry: &DirEntry| entry.path() != inner && !entry.file_name().as_encoded_bytes().starts_with(b".");
        WalkDir::new(outer).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_wanted)
    });
    let mut index = Index::default();
    for entry in entries.take(MAX_ENTRIES).take_while(|_| start.elapsed() < MAX_TIME).flatten() {
        if !entry.file_type().is_dir() {
            index.entry(entry.file_name().into()).or_default().push(entry.into_path());
        }
    }
    index
}
