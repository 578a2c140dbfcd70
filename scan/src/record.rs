//! One line of `results.jsonl`.

use serde::{Deserialize, Serialize};
use std::fmt;
use verifier::FileReport;

/// Of records, and of `scan.json`.
pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// The version of faial-rs that wrote it, and a digest of its analysis.
    pub tool: String,
    pub source: String,
    /// `None` for a folder.
    pub origin: Option<Origin>,
    /// Of all that the analysis depends on. `None` if there was nothing to analyse.
    pub digest: Option<String>,
    /// An identical file, whose record has the kernels of both.
    pub same_as: Option<FileName>,
    /// Its path is empty in a record about a whole source.
    #[serde(flatten)]
    pub file: FileReport,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub address: String,
    /// `None` if it could not be fetched.
    pub commit: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileName {
    pub source: String,
    pub path: String,
}

impl Record {
    pub(crate) fn new(source: &str, origin: Option<Origin>, path: String) -> Record {
        let tool = format!("{}+{}", env!("CARGO_PKG_VERSION"), &verifier::ANALYSIS_DIGEST[..12]);
        let file = FileReport { path, ..FileReport::default() };
        Record { version: VERSION, tool, source: source.into(), origin, digest: None, same_as: None, file }
    }

    pub(crate) fn with_error(mut self, cause: String) -> Record {
        self.file.error = Some(cause);
        self
    }

    pub fn name(&self) -> FileName {
        FileName { source: self.source.clone(), path: self.file.path.clone() }
    }
}

impl FileName {
    /// Orders by source, then by path.
    pub(crate) fn key(&self) -> String {
        format!("{}\0{}", self.source, self.path)
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() { f.write_str(&self.source) } else { write!(f, "{}:{}", self.source, self.path) }
    }
}
