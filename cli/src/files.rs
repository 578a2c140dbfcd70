//! Paths as projects store them, and files that are replaced in one step.

use frontend::text::Text;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use verifier::Error;

/// Absolute, with no link among the folders that exist.
pub fn absolute(path: &Path) -> PathBuf {
    let real = if path.is_dir() { path.canonicalize().ok() } else { frontend::closure::absolute(path) };
    real.or_else(|| std::path::absolute(path).ok()).unwrap_or_else(|| path.into())
}

/// What tells one file from another, whether or not it is on disk.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| absolute(path))
}

/// From the current folder, if it lies there.
pub fn shown(path: &Path) -> PathBuf {
    frontend::shown(&absolute(path)).into()
}

/// The way from `folder`, which is absolute, to `path`.
pub fn relative(path: &Path, folder: &Path) -> String {
    frontend::closure::way(folder, &absolute(path)).to_string_lossy().into()
}

/// From the root of the current checkout if it lies there, as GitHub wants it.
pub fn in_checkout(path: &str) -> String {
    let (here, path) = (absolute(Path::new(".")), absolute(Path::new(path)));
    path.strip_prefix(frontend::repository_root(&here)).unwrap_or(&path).to_string_lossy().into()
}

/// The nearest file of this name, beside `start` or above it, inside its checkout.
pub fn find_upwards(start: &Path, name: &str) -> Option<PathBuf> {
    for folder in absolute(start).ancestors() {
        if folder.join(name).is_file() {
            return Some(folder.join(name));
        }
        // A submodule has a file in that place, and takes the settings of the project around it.
        if folder.join(".git").is_dir() {
            break;
        }
    }
    None
}

/// In any encoding that sources may have, with no byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let text = Text::read(path).map_err(|cause| Error::Usage(format!("cannot read {}: {cause}", path.display())))?;
    Ok(String::from_utf8_lossy(&text.bytes).trim_start_matches('\u{feff}').replace('\x7f', "?"))
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut draft = Draft::of(path)?;
    draft.write_all(bytes).map_err(unwritable(path))?;
    draft.publish()
}

pub fn unwritable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::Usage(format!("cannot write {}: {cause}", path.display()))
}

/// A file that takes its place in one step, or not at all. A link is followed, and a file that is replaced keeps its
/// permissions.
pub struct Draft {
    path: PathBuf,
    file: BufWriter<NamedTempFile>,
}

impl Draft {
    pub fn of(path: &Path) -> Result<Draft, Error> {
        let open = || -> io::Result<NamedTempFile> {
            let path = identity(path);
            let create = |path: &Path| std::fs::File::create_new(path);
            let folder = path.parent().unwrap_or(Path::new("."));
            let file = tempfile::Builder::new().make_in(folder, create).map_err(|cause| cause.kind())?;
            if let Ok(old) = path.metadata() {
                file.as_file().set_permissions(old.permissions())?;
            }
            Ok(file)
        };
        Ok(Draft { path: path.into(), file: BufWriter::new(open().map_err(unwritable(path))?) })
    }

    pub fn publish(self) -> Result<(), Error> {
        let file = self.file.into_inner().map_err(|failure| unwritable(&self.path)(failure.error().kind()))?;
        file.as_file().sync_all().map_err(unwritable(&self.path))?;
        file.persist(identity(&self.path)).map(drop).map_err(|failure| unwritable(&self.path)(failure.error))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
