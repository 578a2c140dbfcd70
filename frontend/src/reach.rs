//! What must be copied with a source for it to parse elsewhere as it does where it lies.

use crate::Options;
use crate::closure::{Closure, Closures, Search};
use crate::text::Text;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// Its paths are absolute, with no link among their folders.
#[derive(Default)]
pub struct Reach {
    pub files: Closure,
    /// The links to folders that an include passes through, with their targets; and the folders that it leaves by `..`.
    pub detours: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Reach {
    /// Adds what one way of compiling `main` needs. `root` is the folder in which missing headers are looked for.
    pub fn add(&mut self, closures: &mut Closures, root: &Path, main: &Path, options: &Options) {
        let (search, mut named) = (Search { root, main, options, is_narrow: true }, BTreeSet::new());
        loop {
            let files = closures.walk(search, Vec::from_iter(named.clone()), &mut |path| self.note_detours(path));
            let known = named.len();
            // A macro may make an include of any name that is spelt anywhere.
            if files.values().any(|member| member.includes.is_computed) {
                let texts = files.keys().map(|path| Text::read(path).unwrap_or_default().bytes);
                for text in texts.chain([options.defines.join(" ").into()]) {
                    let (text, index) = (String::from_utf8_lossy(&text), closures.index(root));
                    named.extend(file_names(&text).filter_map(|name| index.get(OsStr::new(name))).flatten().cloned());
                }
            }
            if named.len() == known {
                return self.files.extend(files);
            }
        }
    }

    /// Every place that the copy must have.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().chain(self.detours.keys()).chain(self.detours.values().flatten())
    }

    fn note_detours(&mut self, spelt: &Path) {
        let mut here = PathBuf::new();
        for part in spelt.parent().into_iter().flat_map(Path::components) {
            if part == Component::ParentDir {
                self.detours.entry(here.clone()).or_default();
                here.pop();
                continue;
            }
            here.push(part);
            if let Some(target) = here.is_symlink().then(|| here.canonicalize().ok()).flatten() {
                self.detours.insert(std::mem::replace(&mut here, target.clone()), Some(target));
            }
        }
    }
}

fn file_names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_.+-".contains(letter)).filter(|word| word.contains('.'))
}
