//! From CUDA files and a contract to a [`Report`].
//!
//! Whatever goes wrong with one file or kernel is recorded in the report, and costs no other its verdict.

mod options;
mod report;

pub use options::Options;
pub use protocol::{Condition, SyntaxError};
pub use report::*;
