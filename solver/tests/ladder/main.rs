//! The ladder on the index patterns of real kernels, each with its buggy twin, and on the rules for machine integers.

mod collisions;
mod dsl;
mod integers;
mod patterns;
