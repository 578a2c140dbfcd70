//! Executable semantics, against which the product's passes are tested.
//!
//! Nothing here is shared with those passes: a program of the core calculus, an IR loop and a protocol each have an
//! interpreter of their own, and all three give a trace of [`Event`]s.

mod execute;
mod flow;
mod generate;
pub mod ir;
pub mod loops;
mod lower;
mod product;
mod property;
mod races;
mod semantics;
pub mod syntax;
mod trace;
mod valuation;

pub use execute::{Failure, Run, follow, run};
pub use flow::check_flow;
pub use generate::{core_kernels, exact_kernels, synchronized_kernels};
pub use product::Inferred;
pub use property::{Coverage, for_all};
pub use races::{Conflict, Pair, Schedule};
pub use semantics::{Input, THREADS, ThreadRun};
pub use trace::{Action, Event, Instance, Site, small_number};
pub use valuation::Valuation;
