//! The verifier's theorems, as properties over generated programs.

pub mod calculus;
pub mod kernels;
