//! What stops a whole file. Errors in its code do not: they become gaps of the kernels that they touch.

const REMEDY: &str = "install it with `sudo apt install libclang-19-dev`, or set LIBCLANG_PATH to version 18 or later";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("libclang could not be loaded ({cause}); {REMEDY}")]
    LibraryMissing { cause: String },
    #[error("libclang at {path} is too old ({version}); {REMEDY}")]
    LibraryTooOld { path: String, version: String },
    #[error("cannot read {path}: {cause}")]
    Unreadable { path: String, cause: std::io::Error },
    #[error("{path} holds binary data or UTF-16, not CUDA source")]
    Binary { path: String },
    #[error("{path} includes {included}, which is a pipe or a device")]
    Endless { path: String, included: String },
    #[error("bad option `{option}`: {cause}")]
    BadOption { option: String, cause: String },
    #[error("cannot instantiate `{instance}`: {cause}")]
    Instantiate { instance: String, cause: String },
    #[error("libclang failed on {path}: {cause}")]
    Failed { path: String, cause: String },
}
