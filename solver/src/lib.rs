//! Race and divergence queries, decided with Z3.

mod ladder;

pub use ladder::{Answer, GaveUp, Ladder, always_overflows, with_ladder};
