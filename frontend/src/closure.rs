//! The files that a source may include, found with no parse: every one that any setting of its macros could reach.
//!
//! The system's headers are left out, and so is one whose name a macro puts together.

use crate::repository::{self, Index};
use crate::sketch::{self, Includes};
use crate::text::Text;
use crate::{Options, headers};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// Where a header of the system's is, if the compiler has no folder of its own for it.
pub const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

const MEMBERS_KEPT: usize = 2_000;

pub struct Member {
    /// Of the decoded text.
    pub digest: blake3::Hash,
    pub includes: Includes,
}

impl Member {
    /// Whether the file is still as it was read.
    pub fn is_current(&self, path: &Path) -> bool {
        Text::read(path).is_ok_and(|text| blake3::hash(&text.bytes) == self.digest)
    }
}

/// By absolute path, with no link among the folders. The source itself is one of them.
pub type Closure = BTreeMap<PathBuf, Rc<Member>>;

/// Reads each file, and lists each repository, once.
#[derive(Default)]
pub struct Closures {
    members: FxHashMap<PathBuf, Option<Rc<Member>>>,
    indexes: FxHashMap<PathBuf, Index>,
}

#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    /// Where missing headers are looked for.
    pub root: &'a Path,
    pub main: &'a Path,
    pub options: &'a Options,
    /// Of the files with a missing header's name, only those count that a parse could choose.
    pub is_narrow: bool,
}

/// A link keeps its own name and folder, as it does for the headers beside it.
pub fn absolute(path: &Path) -> Option<PathBuf> {
    Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// The relative path from one to the other. Both are absolute, with no `..` in them.
pub fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(left, right)| left == right).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way: PathBuf = up.chain(to.components().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// However the paths are spelt.
pub fn is_among(path: &str, others: &[PathBuf]) -> bool {
    let path = others.first().and_then(|_| absolute(Path::new(path)));
    path.is_some() && others.iter().any(|other| absolute(other) == path)
}

impl Closures {
    /// Frees memory, once it holds much.
    pub fn trim(&mut self) {
        if self.members.len() > MEMBERS_KEPT {
            self.members.clear();
        }
        if self.indexes.len() > 1 {
            self.indexes.clear();
        }
    }

    pub fn of(&mut self, main: &Path, options: &Options) -> Closure {
        let Some(main) = absolute(main) else { return Closure::new() };
        let root = repository::root(main.parent().unwrap_or(&main)).to_owned();
        self.walk(Search { root: &root, main: &main, options, is_narrow: false }, Vec::new(), &mut |_| ())
    }

    /// From the main file, and `others`. Shows `meet` each path as it is spelt.
    pub(crate) fn walk(&mut self, search: Search, others: Vec<PathBuf>, meet: &mut dyn FnMut(&Path)) -> Closure {
        let (mut closure, mut pending) = (Closure::new(), others);
        pending.extend(search.options.forced_files().chain([search.main.into()]));
        while let Some(path) = pending.pop() {
            meet(&path);
            let Some(path) = absolute(&path).filter(|path| !closure.contains_key(path)) else { continue };
            let Some(member) = self.member(&path) else { continue };
            for (name, is_quoted) in member.includes.names.iter().chain(&member.includes.possible) {
                pending.extend(self.candidates(search, &path, name, *is_quoted));
            }
            closure.insert(path, member);
        }
        closure
    }

    pub(crate) fn index(&mut self, root: &Path) -> &Index {
        self.indexes.entry(root.into()).or_insert_with(|| repository::index(root, &root.join("_")))
    }

    fn member(&mut self, path: &Path) -> Option<Rc<Member>> {
        let read = || {
            let text = Text::read(path).ok()?.bytes;
            Some(Rc::new(Member { digest: blake3::hash(&text), includes: sketch::includes(&text) }))
        };
        self.members.entry(path.into()).or_insert_with(read).clone()
    }

    fn candidates(&mut self, search: Search, includer: &Path, name: &str, is_quoted: bool) -> Vec<PathBuf> {
        let Search { root, main, options, is_narrow } = search;
        let beside = includer.with_file_name(name);
        // The others count even beside it, for `#include_next`.
        let places = is_quoted.then_some(beside).into_iter().chain(options.include_folders().map(|it| it.join(name)));
        let given: Vec<PathBuf> = places.filter(|it| it.is_file()).collect();
        let is_systems =
            !name.contains(['.', '/']) || SYSTEM_FOLDERS.iter().any(|it| Path::new(it).join(name).is_file());
        if !given.is_empty() || headers::has(name) || (is_systems && !is_quoted && !is_narrow) {
            return given;
        }
        let index = self.index(root);
        if is_narrow {
            return [includer, main].into_iter().filter_map(|from| repository::nearest(index, name, from)).collect();
        }
        let namesakes = Path::new(name).file_name().and_then(|name| index.get(name));
        namesakes.into_iter().flatten().filter(|path| path.ends_with(name)).cloned().collect()
    }
}
