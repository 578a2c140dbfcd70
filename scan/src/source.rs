//! What a user names to be scanned, and the name that each source has in the records.

use crate::manifest;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use verifier::Error;

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// No two sources of a scan share one.
    pub name: String,
    pub(crate) place: Place,
    /// A path or a glob that selects among its files.
    pub(crate) files: Option<String>,
    /// Further options of `check`.
    pub(crate) words: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Folder(PathBuf),
    /// The address is a URL, or the path of a repository on this machine.
    Git {
        address: String,
        revision: Option<String>,
    },
}

/// Of folders, CUDA files, git URLs and manifests. One that is named twice counts once.
pub fn sources(given: &[String]) -> Result<Vec<Source>, Error> {
    let mut sources = Vec::new();
    for text in given {
        let source = Source::parse(text, None, Path::new(""));
        match &source.place {
            Place::Folder(path) if !path.exists() => {
                return Err(Error::Usage(format!("{text} is no folder, manifest or git URL")));
            }
            Place::Folder(path) if !path.is_dir() => sources.extend(manifest::read(path)?),
            _ => sources.push(source),
        }
    }
    with_distinct_names(sources)
}

impl Source {
    /// A path is taken from `base`. The name is left empty.
    pub(crate) fn parse(text: &str, revision: Option<&str>, base: &Path) -> Source {
        let is_path = base.join(text).exists();
        let (address, own_revision) = if is_path { (text, None) } else { split_revision(text) };
        let (path, revision) = (base.join(address), revision.or(own_revision).map(String::from));
        let (place, files) = if !path.exists() && is_url(address) {
            (Place::Git { address: address.into(), revision }, None)
        } else if (revision.is_some() && path.is_dir()) || is_bare_repository(&path) {
            (Place::Git { address: path.canonicalize().unwrap_or(path).display().to_string(), revision }, None)
        } else if path.is_file() && crate::plan::has_source_extension(&path) {
            let name = path.file_name().map(|name| name.to_string_lossy().into());
            (Place::Folder(path.with_file_name(".")), name)
        } else {
            (Place::Folder(if revision.is_some() { base.join(text) } else { path }), None)
        };
        Source { name: String::new(), place, files, words: Vec::new() }
    }

    /// The same for each revision. A folder is as it was given, so that a scan can move with its sources.
    pub(crate) fn identity(&self) -> String {
        let place = match &self.place {
            Place::Folder(path) => {
                let parts = path.components().filter(|part| *part != Component::CurDir);
                Path::new(".").join(PathBuf::from_iter(parts)).display().to_string()
            }
            Place::Git { address, .. } => without_credentials(address),
        };
        self.files.iter().fold(place, |place, files| format!("{files} in {place}"))
    }

    /// The shortest first.
    fn possible_names(&self) -> Vec<String> {
        let mut names = match &self.place {
            _ if !self.name.is_empty() => return vec![self.name.clone()],
            Place::Folder(path) => {
                let real = path.canonicalize().unwrap_or(path.clone());
                let given: PathBuf = path.components().collect();
                vec![real.file_name().unwrap_or(real.as_os_str()).to_string_lossy().into(), given.display().to_string()]
            }
            Place::Git { address, revision } => {
                let address = without_credentials(address);
                let plain = address.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
                let parts: Vec<&str> = plain.split(['/', ':']).collect();
                let is_hosted = is_url(plain) && !plain.starts_with("file:");
                let short = parts[parts.len().saturating_sub(1 + usize::from(is_hosted))..].join("/");
                let pinned = |name: &str| revision.as_ref().map_or(name.into(), |it| format!("{name}@{it}"));
                vec![short.clone(), pinned(&short), pinned(plain)]
            }
        };
        names.extend(self.files.as_ref().map(|files| format!("{}:{files}", names[0])));
        names
    }
}

fn is_bare_repository(path: &Path) -> bool {
    path.join("HEAD").is_file() && path.join("objects").is_dir()
}

/// `scheme://…`, or `host:path` as ssh has it.
fn is_url(text: &str) -> bool {
    text.split_once(':').is_some_and(|(head, _)| !head.is_empty() && !head.contains('/'))
}

/// After `#`, or after an `@` in the last part of the path.
fn split_revision(text: &str) -> (&str, Option<&str>) {
    let last_part = text.rfind(['/', ':']).map_or(0, |at| at + 1);
    let mark = text.find('#').or(text[last_part..].find('@').map(|at| last_part + at));
    mark.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..]).filter(|it| !it.is_empty())))
}

/// The user and password in a URL, with the `@` after them.
pub(crate) fn credentials(address: &str) -> Option<&str> {
    let (_, rest) = address.split_once("://").filter(|(scheme, _)| scheme.starts_with("http"))?;
    Some(&rest[..=rest.split('/').next()?.rfind('@')?])
}

pub(crate) fn without_credentials(address: &str) -> String {
    credentials(address).map_or(address.into(), |secret| address.replacen(secret, "", 1))
}

/// A name stays short unless an earlier source has it, so that adding a source renames no other.
fn with_distinct_names(sources: Vec<Source>) -> Result<Vec<Source>, Error> {
    let (mut named, mut positions) = (Vec::<Source>::new(), BTreeMap::<String, usize>::new());
    for source in sources {
        let names = source.possible_names();
        let as_named = |name: &String| Source { name: name.clone(), ..source.clone() };
        if names.iter().any(|name| positions.get(name).is_some_and(|&at| named[at] == as_named(name))) {
            continue;
        }
        let Some(name) = names.iter().find(|name| !positions.contains_key(*name)) else {
            let remedy = "give each its own in the `name` column of a manifest";
            return Err(Error::Usage(format!("two different sources have the name {}; {remedy}", names[0])));
        };
        positions.insert(name.clone(), named.len());
        named.push(as_named(name));
    }
    Ok(named)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(given: &[&str]) -> Vec<String> {
        let given: Vec<String> = given.iter().map(|&text| text.into()).collect();
        sources(&given).unwrap().into_iter().map(|source| source.name).collect()
    }

    #[test]
    fn a_revision_is_told_from_a_user() {
        assert_eq!(split_revision("git@host.test:a/b.git"), ("git@host.test:a/b.git", None));
        assert_eq!(split_revision("git@host.test:b@v1"), ("git@host.test:b", Some("v1")));
        assert_eq!(split_revision("https://me@host.test/a/b#fix/x"), ("https://me@host.test/a/b", Some("fix/x")));
    }

    #[test]
    fn names_are_short_distinct_and_free_of_passwords() {
        let first = "https://me:secret@one.test/a/b.git";
        assert_eq!(named(&[first, first, "git@two.test:a/b@v1"]), ["a/b", "a/b@v1"]);
        assert_eq!(named(&["git@two.test:a/b", first]), ["a/b", "https://one.test/a/b"]);
    }
}
