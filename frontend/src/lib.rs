//! CUDA source to the kernel IR, through libclang.
//!
//! Nothing is dropped in silence: what the source says is either in the [`Program`], or a gap stands in its place.
//! No libclang handle leaves this crate, or the thread that made it.

// clang-sys names its constants as the C API does.
#![allow(non_upper_case_globals)]

mod clang;
pub mod closure;
mod error;
mod headers;
mod instantiate;
mod lexer;
mod lower;
mod options;
pub mod places;
mod prelude;
mod ptx;
mod reach;
mod repository;
pub mod sketch;
mod survey;
pub mod text;
mod translate;
pub mod tree;

pub use clang::{LibraryInfo, library, library_path};
pub use error::Error;
pub use options::{Guessing, Launched, Options, is_modelled_library};
pub use reach::Reach;
pub use repository::{root as repository_root, shown};

use jaminan::Program;
use std::path::Path;

/// Lowers the kernels of a file, and of the headers that it includes. Any number of threads may call it at once.
pub fn parse(path: &Path, options: &Options) -> Result<Program, Error> {
    translate::translate(&path.to_string_lossy(), &options.text_of(path)?, true, options)
}

/// As [`parse`], for text that stands in for the file `name`. No repository is searched for its headers.
pub fn parse_source(name: &str, text: &str, options: &Options) -> Result<Program, Error> {
    translate::translate(name, text.as_bytes(), false, options)
}
