//! One subcommand a file.

pub mod check;
pub mod doctor;
pub mod explain;
pub mod harden;
pub mod init;
pub mod scan;
pub mod show;
pub mod simulate;
