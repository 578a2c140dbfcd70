//! From CUDA files and a contract to a [`Report`].
//!
//! Whatever goes wrong with one file or kernel is recorded in the report, and costs no other its verdict. A report
//! lists files in the order given and kernels in source order, however many jobs made it.
//!
//! ```
//! let source = "__global__ void fill(int *out) { out[threadIdx.x / 2] = threadIdx.x; }";
//! let report = verifier::check_source("fill.cu", source, &verifier::Options::default())?;
//! assert_eq!(report.files[0].kernels[0].name, "fill");
//! # Ok::<(), verifier::Error>(())
//! ```

mod builds;
mod cache;
mod comment;
mod contract;
mod error;
mod excerpts;
mod file;
pub mod fix;
pub mod inputs;
mod job;
mod join;
mod kernel;
mod models;
mod names;
mod options;
mod redundant;
mod replay;
mod report;
mod show;
mod simulate;
mod stream;
mod unit;
mod workers;

pub use contract::{Contract, is_suppression};
pub use error::Error;
pub use excerpts::split_lines;
pub use frontend::{LibraryInfo, Options as FrontendOptions, library as libclang};
pub use job::{Checked, Input, Job, check_files, check_source};
pub use names::hint;
pub use options::{Chosen, Options, parse_dims};
pub use protocol::{Alias, Condition, Invariant, Size, SyntaxError, TrustedModel};
pub use replay::NOT_REPRODUCED;
pub use report::*;
pub use show::{Stage, show};
pub use simulate::{Launch, Simulation, simulate_file};
pub use simulator::{Fill, ThreadId};
pub use solver::z3_version;
pub use stream::{Placed, check_each};
pub use workers::{Isolation, Pool};

/// Equal in two builds that give the same results.
pub const ANALYSIS_DIGEST: &str = env!("ANALYSIS_DIGEST");
