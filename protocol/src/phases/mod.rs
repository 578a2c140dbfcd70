//! The split at barriers: which accesses of two threads may be unordered, and on what condition.
//!
//! Two accesses are ordered by a barrier that lies between them and that both threads execute. A [`Flow`] lists a
//! protocol's events with their conditions. [`meetings`] pairs up the accesses of each array that share a phase, as far
//! as the structure tells, and [`Flow::between`] lists the barriers that may still part such a pair. Loops are taken as
//! they run, so one that runs zero times separates nothing.

mod between;
mod epochs;
mod flow;
mod meetings;
mod pairing;
mod print;

pub use between::{Between, Instance, Iteration, Passed, Unexplored};
pub use epochs::{Epoch, epochs};
pub use flow::{Event, EventId, Fact, FactKind, Flow, LoopId, Repetition, What};
pub use meetings::{Level, Meeting, Order, meetings};
pub use pairing::pair_barriers;
pub use print::describe;
