//! The source files of one commit.
//!
//! They are read from git's objects and written as plain files. With no checkout there is no hook, filter or submodule
//! to run, and no link that leads out.

use crate::plan::has_source_extension;
use crate::source::{credentials, without_credentials};
use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Before each attempt.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(500), Duration::from_secs(2)];
/// Of all the source files in a commit, which a small repository can name many times over.
const MAX_BYTES: u64 = 4 << 30;
const MAX_FILES: usize = 1_000_000;
/// In the `.git` folder, which also marks where the search for headers ends.
const COMMIT_FILE: &str = ".git/commit";

pub(crate) struct Snapshot {
    pub(crate) folder: PathBuf,
    pub(crate) commit: String,
}

pub(crate) enum Failure {
    /// It costs one record.
    Repository(String),
    /// No repository could be brought, as on a full disk.
    Machine(io::Error),
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Failure {
        use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory, NotADirectory};
        match cause.kind() {
            AlreadyExists | InvalidFilename | IsADirectory | NotADirectory => {
                Failure::Repository(format!("it has a file that cannot be written: {cause}"))
            }
            _ => Failure::Machine(cause),
        }
    }
}

/// A snapshot stays in `shelf`, so that a resumed scan sees the commit that it began with.
pub(crate) fn snapshot(
    address: &str,
    revision: Option<&str>,
    shelf: &Path,
    scratch: &Path,
    timeout: Duration,
) -> Result<Snapshot, Failure> {
    let revision = revision.unwrap_or("HEAD");
    if revision.starts_with(['-', '+']) || revision.contains([':', '*']) {
        return Err(Failure::Repository(format!("`{revision}` is no commit, branch or tag")));
    }
    let key = blake3::hash(format!("{}\0{revision}", without_credentials(address)).as_bytes());
    let folder = shelf.join(&key.to_hex()[..16]);
    if !folder.exists() {
        let work = tempfile::tempdir_in(scratch)?;
        let (objects, files) = (work.path().join("objects"), work.path().join("files"));
        let (git, commit) = if Path::new(address).is_absolute() {
            let git = Git { repository: Path::new(address), timeout };
            (git, git.commit(revision)?)
        } else {
            fs::create_dir(&objects)?;
            let git = Git { repository: &objects, timeout };
            (git, git.fetch(address, revision)?)
        };
        fs::create_dir_all(files.join(".git"))?;
        git.extract(&commit, &files)?;
        fs::write(files.join(COMMIT_FILE), commit)?;
        fs::create_dir_all(shelf)?;
        fs::rename(files, &folder)?;
    }
    Ok(Snapshot { commit: fs::read_to_string(folder.join(COMMIT_FILE))?, folder })
}

#[derive(Clone, Copy)]
struct Git<'a> {
    repository: &'a Path,
    timeout: Duration,
}

impl Git<'_> {
    fn command(self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.repository).stdin(Stdio::null());
        command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "maintenance.auto=false"]);
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file").env("GIT_TERMINAL_PROMPT", "0");
        command.env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C");
        // In a hook, these name the user's own repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            command.env_remove(variable);
        }
        command.args(arguments);
        command
    }

    /// Its output goes to files, since a helper that outlives it would hold a pipe open.
    fn run(self, arguments: &[&str]) -> Result<BufReader<fs::File>, Failure> {
        let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let child = self.command(arguments).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn();
        let mut child = child.map_err(|cause| io::Error::other(format!("cannot run git: {cause}")))?;
        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            } else if start.elapsed() > self.timeout {
                child.kill().and_then(|()| child.wait())?;
                let seconds = self.timeout.as_secs_f32();
                return Err(Failure::Repository(format!("git took more than {seconds} s; raise --fetch-timeout")));
            }
            std::thread::sleep(Duration::from_millis(5));
        };
        output.rewind().and(errors.rewind())?;
        if status.success() {
            return Ok(BufReader::new(output));
        }
        let mut said = Vec::new();
        errors.take(4096).read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        if ["No space left on device", "Disk quota exceeded", "File too large"].iter().any(|it| said.contains(it)) {
            return Err(io::Error::from(io::ErrorKind::StorageFull).into());
        }
        let cause = said.lines().find_map(|line| line.strip_prefix("fatal: ")).or(said.lines().next());
        Err(Failure::Repository(cause.map_or(format!("git ended with {status}"), String::from)))
    }

    fn commit(self, revision: &str) -> Result<String, Failure> {
        match self.run(&["rev-parse", "--verify", &format!("{revision}^{{commit}}")]) {
            Ok(output) => Ok(io::read_to_string(output)?.trim().into()),
            Err(Failure::Repository(cause)) if cause.starts_with("Needed a single revision") => {
                Err(Failure::Repository(format!("it has no commit {revision}")))
            }
            Err(other) => Err(other),
        }
    }

    fn fetch(self, url: &str, revision: &str) -> Result<String, Failure> {
        let mut last_cause = String::new();
        for pause in PAUSES {
            std::thread::sleep(pause);
            // An attempt that was stopped leaves its locks behind.
            fs::remove_dir_all(self.repository).and_then(|()| fs::create_dir(self.repository))?;
            match self.fetch_once(url, revision) {
                Err(Failure::Repository(cause)) => last_cause = cause,
                other => return other,
            }
        }
        Err(Failure::Repository(credentials(url).map_or(last_cause.clone(), |secret| last_cause.replace(secret, ""))))
    }

    fn fetch_once(self, url: &str, revision: &str) -> Result<String, Failure> {
        self.run(&["init", "--quiet", "--bare", "--template=", "."])?;
        let fetch = |rest: &[&str]| self.run(&[&["fetch", "--quiet", "--no-recurse-submodules"], rest].concat());
        let may_be_hash = revision.len() >= 4 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        match fetch(&["--no-tags", "--depth=1", "--", url, revision]) {
            // No server resolves an abbreviated hash, and some give out only the tips of branches.
            Err(Failure::Repository(_)) if may_be_hash => {
                fetch(&["--tags", "--", url, "+refs/heads/*:refs/heads/*"]).and_then(|_| self.commit(revision))
            }
            fetched => fetched.and_then(|_| self.commit("FETCH_HEAD")),
        }
    }

    fn extract(self, commit: &str, folder: &Path) -> Result<(), Failure> {
        let listing = self.run(&["ls-tree", "-rz", "--full-tree", commit])?;
        let mut command = self.command(&["cat-file", "--batch", "--follow-symlinks"]);
        let mut reader = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let extracted = match (reader.stdin.take(), reader.stdout.take()) {
            (Some(requests), Some(answers)) => write_files(listing, commit, requests, BufReader::new(answers), folder),
            _ => Err(io::Error::other("git has no pipes").into()),
        };
        reader.wait()?;
        extracted
    }
}

fn write_files(
    listing: impl BufRead,
    commit: &str,
    mut requests: impl Write,
    mut answers: impl BufRead,
    folder: &Path,
) -> Result<(), Failure> {
    let (mut bytes_written, mut links) = (0, Vec::new());
    for (count, entry) in listing.split(0).enumerate() {
        let entry = entry?;
        let Some((path, request)) = wanted(&entry, commit) else { continue };
        let Some((kind, size)) = ask(&request, &mut requests, &mut answers).map_err(damaged(path))? else { continue };
        bytes_written += size;
        if bytes_written > MAX_BYTES || count > MAX_FILES {
            let limits = format!("{} GB of source, or {MAX_FILES} files", MAX_BYTES >> 30);
            return Err(Failure::Repository(format!("it is larger than the limit of {limits}")));
        }
        let mut contents = (&mut answers).take(size);
        if kind == "blob" {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            io::copy(&mut contents, &mut fs::File::create(path)?)?;
        }
        io::copy(&mut contents, &mut io::sink())?;
        answers.read_exact(&mut [0]).map_err(damaged(path))?;
        if kind == "tree" {
            let object = entry.split(|byte| b" \t".contains(byte)).nth(2).unwrap_or_default();
            let asked = ask(&[object, b"\n"].concat(), &mut requests, &mut answers).map_err(damaged(path))?;
            let mut target = vec![0; asked.map_or(0, |(_, size)| size as usize + 1)];
            answers.read_exact(&mut target).map_err(damaged(path))?;
            links.push((folder.join(path), PathBuf::from(OsStr::from_bytes(target.trim_ascii_end()))));
        }
    }
    // Last, so that no file is written through one.
    links.iter().try_for_each(|(link, target)| link_inside(folder, link, target))
}

fn damaged(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |_| Failure::Repository(format!("git cannot read {}", path.display()))
}

/// The kind and the size of what follows in `answers`, unless the repository lacks the object.
fn ask(request: &[u8], requests: &mut impl Write, answers: &mut impl BufRead) -> io::Result<Option<(String, u64)>> {
    let mut header = String::new();
    requests.write_all(request).and_then(|()| answers.read_line(&mut header))?;
    match header.trim_end().rsplit(' ').collect::<Vec<_>>()[..] {
        ["missing", ..] => Ok(None),
        [size, kind, ..] => Ok(Some((kind.into(), size.parse().map_err(io::Error::other)?))),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

/// Makes a link to a folder, and takes it away again unless it leads to one in the snapshot.
fn link_inside(folder: &Path, link: &Path, target: &Path) -> Result<(), Failure> {
    fs::create_dir_all(link.parent().unwrap_or(folder))?;
    std::os::unix::fs::symlink(target, link)?;
    if !link.canonicalize().is_ok_and(|real| real.starts_with(folder)) {
        fs::remove_file(link)?;
    }
    Ok(())
}

/// From an entry of `ls-tree`, the path and the line that asks `cat-file` for its text. A link is asked for by path,
/// which git follows as long as it stays in the commit.
fn wanted<'e>(entry: &'e [u8], commit: &str) -> Option<(&'e Path, Vec<u8>)> {
    let tab = entry.iter().position(|&byte| byte == b'\t')?;
    let (mode, object) = str::from_utf8(&entry[..tab]).ok()?.split_once(" blob ")?;
    let name = &entry[tab + 1..];
    let path = Path::new(OsStr::from_bytes(name));
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    let request = match mode {
        "120000" => format!("{commit}:{}\n", path.to_str().filter(|name| !name.contains(['\n', '\r']))?),
        _ => format!("{object}\n"),
    };
    let may_be_source = has_source_extension(path) || path.extension().is_none();
    (may_be_source && path.components().all(is_plain)).then(|| (path, request.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_leads_out_of_the_snapshot() {
        let is_wanted = |name: &str| wanted(format!("100644 blob 1234\t{name}").as_bytes(), "abcd").is_some();
        assert!(is_wanted("src/k.cu") && is_wanted("Eigen/Core"));
        assert!(
            !["../k.cu", "/k.cu", "a/../../k.cu", ".git/config", "a/.GIT/k.cu", "logo.png"].into_iter().any(is_wanted)
        );
    }
}
