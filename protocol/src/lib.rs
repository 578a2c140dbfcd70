//! Memory access protocols: what one generic thread may do to memory, and where it waits for others.
//!
//! A protocol holds all that a verdict needs. It never leaves out an access of its kernel without a gap in its place,
//! and whatever it adds hangs on a symbol that is marked inexact.

mod infer;
mod launch;
mod path;
pub mod phases;
mod protocol;
mod syntax;
mod term;
mod usage;

pub use infer::{
    BadAssumption, Contract, MAX_PARAM_LEAVES, MAX_SHARED_BYTES, find_launches, infer, is_inside, launch_limits,
};
pub use launch::{Launch, names_lane};
pub use path::Path;
pub use protocol::*;
pub use syntax::{
    Alias, Condition, ContentClause, Invariant, Size, SyntaxError, TrustedModel, read_protocols, write_protocols,
};
pub use term::poly;
pub use term::{Evaluator, Interval, Kind, Model, Role, Side, Substitution, Symbol, SymbolId, Term, Terms, Variation};
pub use usage::evaluates;
