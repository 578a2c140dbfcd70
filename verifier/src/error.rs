//! What stops a whole run, and what stops one file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// The machine lacks libclang, or cannot start threads or processes.
    #[error("{0}")]
    Environment(String),
    /// An option is wrong, or names something that no input has.
    #[error("{0}")]
    Usage(String),
    /// One file cannot be analysed. Where there is a report, this is recorded in it instead.
    #[error("{0}")]
    File(String),
}

impl From<frontend::Error> for Error {
    fn from(error: frontend::Error) -> Error {
        let kind = match error {
            frontend::Error::LibraryMissing { .. } | frontend::Error::LibraryTooOld { .. } => Error::Environment,
            frontend::Error::BadOption { .. } => Error::Usage,
            _ => Error::File,
        };
        kind(error.to_string())
    }
}
