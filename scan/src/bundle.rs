//! A file with all that it may include, which can be analysed anywhere.
//!
//! Every file is analysed in a copy of its bundle, on this machine too. So the result cannot depend on anything that
//! the digest leaves out, and a cluster's worker gives what a local one does.

use crate::cannot;
use crate::header::settings;
use base64::prelude::{BASE64_STANDARD, Engine};
use frontend::Reach;
use frontend::closure::{self, way};
use serde::{Deserialize, Serialize};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use verifier::{Error, FileReport, FrontendOptions, Options, Placed};

/// Of the files in one bundle.
const MAX_BYTES: usize = 256 << 20;
/// Leaves room for the folder of the copy, since a copy that cannot be written ends the scan.
const MAX_PATH_BYTES: usize = 2048;
/// A copy lies under so many empty folders, so that an `#include "../.."` that misses finds nothing by chance.
const DEPTH: usize = 12;

/// As [`Reach::detours`], but from the top of the bundle.
type Detours = Vec<(PathBuf, Option<PathBuf>)>;

/// Where the parts of a bundle lie, with no text read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The deepest folder that holds all the others.
    base: PathBuf,
    /// The source's, from `base`.
    folder: PathBuf,
    /// From `base`.
    members: Vec<PathBuf>,
    detours: Detours,
    /// From the source's folder, as are the paths in the options.
    main: PathBuf,
    options: Options,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Bundle {
    folder: PathBuf,
    /// Each with its bytes in base 64.
    files: Vec<(PathBuf, String)>,
    detours: Detours,
    pub(crate) main: PathBuf,
    pub(crate) options: Options,
}

/// A bundle's copy on disk, which goes when this is dropped.
pub(crate) struct Unpacked {
    _copy: tempfile::TempDir,
    root: PathBuf,
    folder: PathBuf,
}

fn common_folder<'p>(first: &Path, others: impl Iterator<Item = &'p PathBuf>) -> PathBuf {
    let narrow = |common: PathBuf, other: &PathBuf| {
        common.ancestors().find(|above| other.starts_with(above)).unwrap_or(Path::new("/")).into()
    };
    others.fold(first.into(), narrow)
}

/// With each path made absolute. One that is relative is looked for in the source's `folder`, then in the current one.
pub(crate) fn anchored(options: &Options, folder: &Path) -> Options {
    let find = |path: &Path| folder.join(path).canonicalize().or_else(|_| path.canonicalize()).ok();
    map_builds(options, |build| {
        let found = FrontendOptions {
            include_dirs: build.include_dirs.iter().filter_map(|path| find(path)).collect(),
            includes: build.includes.iter().map(|path| find(path).unwrap_or(path.clone())).collect(),
            ..build.clone()
        };
        FrontendOptions { include_dirs: found.include_folders().map(PathBuf::from).collect(), ..found }
    })
}

fn map_builds(options: &Options, change: impl Fn(&FrontendOptions) -> FrontendOptions) -> Options {
    let (frontend, other_builds) = (change(&options.frontend), options.other_builds.iter().map(&change).collect());
    Options { frontend, other_builds, ..options.clone() }
}

/// The `anchored` options, with paths from `folder`, and without the folders that hold nothing of the `reach`.
fn seen_from(folder: &Path, options: &Options, reach: &Reach) -> Options {
    let from_folder = |path: &PathBuf| if path.is_absolute() { way(folder, path) } else { path.clone() };
    let is_used = |folder: &&PathBuf| reach.paths().any(|member| member.starts_with(folder));
    let options = map_builds(options, |build| FrontendOptions {
        include_dirs: build.include_dirs.iter().filter(is_used).map(from_folder).collect(),
        includes: build.includes.iter().map(from_folder).collect(),
        ..build.clone()
    });
    Options { checked_apart: options.checked_apart.iter().map(from_folder).collect(), ..options }
}

/// Equal for copies of a file with its headers, wherever they lie and whatever the file is called.
pub(crate) fn digest(main: &Path, reach: &Reach, options: &Options) -> blake3::Hash {
    let folder = main.parent().unwrap_or(main);
    let name = |path: &PathBuf| if path == main { String::new() } else { way(folder, path).display().to_string() };
    let mut members: Vec<_> =
        reach.files.iter().map(|(path, member)| (name(path), member.digest.to_string())).collect();
    members.sort();
    members.extend(reach.detours.iter().map(|(path, target)| (name(path), target.iter().map(name).collect())));
    blake3::hash(&serde_json::to_vec(&(members, settings(&seen_from(folder, options, reach)))).unwrap_or_default())
}

impl Layout {
    /// The paths are absolute, and the options [`anchored`].
    pub(crate) fn new(folder: &Path, main: &Path, reach: &Reach, options: &Options) -> Layout {
        let builds = std::iter::once(&options.frontend).chain(&options.other_builds);
        let is_used = |folder: &&PathBuf| reach.paths().any(|member| member.starts_with(folder));
        let base = common_folder(folder, reach.paths().chain(builds.flat_map(|it| &it.include_dirs).filter(is_used)));
        let inside = |path: &Path| path.strip_prefix(&base).unwrap_or(path).to_owned();
        Layout {
            folder: inside(folder),
            members: reach.files.keys().map(|path| inside(path)).collect(),
            detours: reach.detours.iter().map(|(path, to)| (inside(path), to.as_deref().map(inside))).collect(),
            main: way(folder, &closure::absolute(main).unwrap_or(main.into())),
            options: seen_from(folder, options, reach),
            base,
        }
    }

    /// The error is the file's own.
    pub(crate) fn pack(self) -> Result<Bundle, String> {
        let (Layout { base, folder, members, detours, main, options }, mut size) = (self, 0);
        let read = |path: PathBuf| {
            if path.as_os_str().len() > MAX_PATH_BYTES {
                return Err(format!("its path, or a header's, is longer than the limit of {MAX_PATH_BYTES} bytes"));
            }
            let bytes = frontend::text::read_bytes(&base.join(&path));
            let bytes = bytes.map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
            size += bytes.len();
            if size > MAX_BYTES {
                return Err(format!("with its headers it is larger than the limit of {} MB", MAX_BYTES >> 20));
            }
            Ok((path, BASE64_STANDARD.encode(bytes)))
        };
        Ok(Bundle { files: members.into_iter().map(read).collect::<Result<_, _>>()?, detours, folder, main, options })
    }
}

impl Bundle {
    /// `scratch` is canonical.
    pub(crate) fn unpack(self, number: u64, scratch: &Path) -> Result<(Unpacked, Placed), Error> {
        let copy =
            tempfile::Builder::new().prefix("bundle").tempdir_in(scratch).map_err(cannot("write to", scratch))?;
        let root = copy.path().join(PathBuf::from_iter(["_"; DEPTH]));
        let inside = |path: &Path| match path.components().all(|part| matches!(part, Component::Normal(_))) {
            true => Ok(root.join(path)),
            false => Err(Error::Usage(format!("the path {} leaves its bundle", path.display()))),
        };
        let folder = inside(&self.folder)?;
        // The search for missing headers ends at `.git`.
        for path in [&folder, &root.join(".git")] {
            fs::create_dir_all(path).map_err(cannot("create", path))?;
        }
        for (path, text) in &self.files {
            let path = inside(path)?;
            let bytes = BASE64_STANDARD.decode(text).map_err(cannot("decode", &path))?;
            let made = fs::create_dir_all(path.parent().unwrap_or(&folder));
            made.and_then(|()| fs::write(&path, bytes)).map_err(cannot("write", &path))?;
        }
        for (path, target) in &self.detours {
            let (path, target) = (inside(path)?, target.as_deref().map(inside).transpose()?);
            let made = fs::create_dir_all(target.as_ref().unwrap_or(&path)).and_then(|()| match &target {
                Some(target) => fs::create_dir_all(path.with_file_name("")).and_then(|()| symlink(target, &path)),
                None => Ok(()),
            });
            made.map_err(cannot("create", &path))?;
        }
        Ok((
            Unpacked { _copy: copy, root, folder: self.folder },
            Placed { number, folder, path: self.main, options: self.options },
        ))
    }
}

impl Unpacked {
    /// The report with no trace of where the copy was, and without the list of accesses, which dwarfs the rest.
    pub(crate) fn close(self, mut report: FileReport) -> FileReport {
        report.kernels.iter_mut().for_each(|kernel| kernel.accesses.clear());
        let in_json = |path: &Path| serde_json::to_string(path).unwrap_or_default().trim_matches('"').to_owned();
        let mut json = serde_json::to_string(&report).unwrap_or_default();
        for (depth, folder) in self.folder.ancestors().enumerate() {
            let folder = in_json(&self.root.join(folder).components().collect::<PathBuf>());
            json = json.replace(&format!("{folder}/"), &"../".repeat(depth));
        }
        let root = [".", &"/..".repeat(self.folder.components().count())].concat();
        serde_json::from_str(&json.replace(&in_json(&self.root), &root)).unwrap_or(report)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_writes_nothing_outside_its_copy() {
        let scratch = tempfile::tempdir().unwrap();
        let files = vec![("../escaped.cu".into(), String::new())];
        let bundle = Bundle {
            folder: PathBuf::new(),
            files,
            detours: Vec::new(),
            main: "k.cu".into(),
            options: Options::default(),
        };
        assert!(matches!(bundle.unpack(0, scratch.path()), Err(Error::Usage(_))));
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
}
