//! The binary, run as a user runs it.

mod bad_input;
mod baseline;
mod cache;
mod cases;
mod changes;
mod configuration;
mod encodings;
mod formats;
mod html;
mod inputs;
mod isolation;
mod limits;
mod options;
mod output;
mod projects;
mod sandbox;
mod simulate;
mod suppression;
mod templates;
mod traps;
