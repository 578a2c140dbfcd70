//! From the paths that a user names to the files that are checked.

use rustc_hash::FxHashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// Each folder is replaced by the CUDA files under it, in order of name, and no file is listed twice.
/// What cannot be listed stays in the list, so that reading it reports the cause.
pub(crate) fn expand(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() { walk(path, &mut files) } else { files.push(path.clone()) }
    }
    let mut seen = FxHashSet::default();
    files.retain(|path| seen.insert(fs::canonicalize(path).unwrap_or_else(|_| path.clone())));
    files
}

/// Hidden entries are skipped, and links to folders are not followed, since they may form a cycle.
fn walk(folder: &Path, files: &mut Vec<PathBuf>) {
    let Ok(mut entries) = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>) else {
        return files.push(folder.into());
    };
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&path, files);
        } else if has_extension(&path, "cu") || has_extension(&path, "cuh") {
            files.push(path);
        }
    }
}

pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Refuses pipes and devices, which may never end.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let kind = fs::metadata(path)?.file_type();
    if kind.is_dir() {
        fs::read_dir(path)?;
    }
    if kind.is_file() { fs::read(path) } else { Err(io::Error::other("not a regular file")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_walked_in_order_and_once() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        for name in ["b.cu", "a/z.cuh", "a/notes.txt", ".git/old.cu", "c.CU"] {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            fs::write(root.join(name), "").unwrap();
        }
        std::os::unix::fs::symlink(root, root.join("a/cycle")).unwrap();
        let files = expand(&[root.join("c.CU"), root.into(), root.join("missing.cu")]);
        assert_eq!(files, ["c.CU", "a/z.cuh", "b.cu", "missing.cu"].map(|name| root.join(name)));
    }
}
