//! `scan.json`: how the records in a folder were made, so that those of different scans are never mixed.

use crate::record::VERSION;
use crate::{Source, cannot};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::Path;
use std::str::FromStr;
use verifier::{Error, Options};

pub(crate) const NAME: &str = "scan.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) version: u32,
    pub(crate) settings: Map<String, Value>,
    pub(crate) shard: Option<Shard>,
    /// What each name stands for.
    pub(crate) sources: BTreeMap<String, String>,
    /// A digest of the files of all shards, once this one is finished.
    pub(crate) corpus: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// Counted from 1.
    pub number: u32,
    pub count: u32,
}

impl Header {
    pub(crate) fn new(options: &Options, shard: Option<Shard>, sources: &[Source]) -> Header {
        let sources = sources.iter().map(|source| (source.name.clone(), source.identity())).collect();
        Header { version: VERSION, settings: settings(options), shard, sources, corpus: None }
    }

    pub(crate) fn read(folder: &Path) -> Result<Option<Header>, Error> {
        let path = folder.join(NAME);
        let bytes = match frontend::text::read_bytes(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(cannot("read", &path))?,
        };
        refuse_newer(&bytes, &path)?;
        serde_json::from_slice(&bytes).map_err(cannot("read", &path))
    }

    /// Takes over the sources of the scan that a folder has. The error says what that is, if it is no earlier run of this.
    pub(crate) fn continuing(mut self, old: Header) -> Result<Header, String> {
        if old.shard != self.shard {
            return Err(old.shard.map_or("a scan that is no shard".into(), |shard| format!("shard {shard} of a scan")));
        } else if let Some(settings) = self.other_settings(&old) {
            return Err(format!("a scan with {settings}"));
        }
        for (name, identity) in old.sources {
            if *self.sources.entry(name.clone()).or_insert(identity.clone()) != identity {
                return Err(format!("a scan in which {name} stands for {identity}"));
            }
        }
        Ok(self)
    }

    /// What keeps the records of `other` from standing beside these, as a noun phrase.
    pub(crate) fn other_settings(&self, other: &Header) -> Option<String> {
        let mut names = self.settings.keys().chain(other.settings.keys());
        let name = names.find(|&name| self.settings.get(name) != other.settings.get(name))?;
        Some(format!("other options (`{name}` in its {NAME})"))
    }
}

pub(crate) fn refuse_newer(json: &[u8], path: &Path) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_json::from_slice(json) {
        Ok(Versioned { version }) if version > VERSION.into() => Err(Error::Usage(format!(
            "{} has version {version}, and this faial-rs reads version {VERSION}; upgrade it",
            path.display()
        ))),
        _ => Ok(()),
    }
}

/// The options that bear on verdicts. Those with their default are left out, so that a new option changes no scan.
pub(crate) fn settings(options: &Options) -> Map<String, Value> {
    let usual = Options::default();
    let Options { jobs, memory_megabytes, timings, illustrate, .. } = usual;
    let given = Options { jobs, memory_megabytes, timings, illustrate, ..options.clone() };
    let [given, usual] = [given, usual].map(|options| serde_json::to_value(options).unwrap_or_default());
    differences(given, &usual)
}

fn differences(given: Value, usual: &Value) -> Map<String, Value> {
    let Value::Object(fields) = given else { return Map::new() };
    let changed = fields.into_iter().filter(|(name, value)| usual[name] != *value);
    let narrowed = changed.map(|(name, value)| match &usual[&name] {
        inner @ Value::Object(_) => (name, differences(value, inner).into()),
        _ => (name, value),
    });
    narrowed.collect()
}

impl Shard {
    /// By digest, so that identical files meet in one shard.
    pub(crate) fn has(self, digest: &blake3::Hash) -> bool {
        let number = digest.as_bytes()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        number % u64::from(self.count) + 1 == u64::from(self.number)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(number, count)| Shard { number, count });
        shard.filter(|it| (1..=it.count).contains(&it.number)).ok_or("expected I/N with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}
