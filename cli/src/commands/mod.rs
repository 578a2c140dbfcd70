//! One subcommand a file.

pub mod check;
pub mod doctor;
pub mod show;
pub mod simulate;
