//! The `faial-rs` command: arguments in, a rendered report and an exit status out.
//!
//! It decides no verdict. Results go to standard output and all else to standard error, and no text that a user or a
//! file supplied reaches either with a terminal control in it.

mod arguments;
mod commands;
mod files;
mod formats;
mod gate;
mod html;
mod output;
mod phrases;
mod project;
mod rules;
mod sources;
mod status;
mod terminal;
mod text;

use clap::{CommandFactory, Parser, Subcommand};
use commands::{check, doctor, explain, harden, init, scan, show, simulate};
use status::Status;
use std::process::ExitCode;

/// Proves or refutes data races, barrier divergence and out-of-bounds accesses in CUDA kernels
#[derive(Parser)]
#[command(name = "faial-rs", version, after_help = status::HELP, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Prove each kernel safe, or show which threads collide
    Check(check::Args),
    /// Write a first faial.toml in this folder, with the inferred preconditions
    Init(init::Args),
    /// Check every CUDA file in folders and repositories, and write records and a report
    Scan(scan::Args),
    /// Print one stage of the analysis
    Show(show::Args),
    /// Run kernels on the CPU, and search for inputs that fail
    Simulate(simulate::Args),
    /// Write the source with guards, so that no access can leave its array
    Harden(harden::Args),
    /// Give the rule of CUDA behind a kind of alarm, with a bad and a good kernel
    Explain(explain::Args),
    /// Say which libclang and Z3 are in use, and how to get what is missing
    Doctor,
    /// Print the JSON schema of `--format json`
    Schema,
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let outcome = match Cli::try_parse_from(arguments::with_nvcc_spellings(std::env::args_os())) {
        Ok(Cli { command }) => match command {
            Command::Check(args) => check::run(args),
            Command::Scan(args) => scan::run(args),
            Command::Show(args) => show::run(args),
            Command::Simulate(args) => simulate::run(args),
            Command::Harden(args) => harden::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Init(args) => init::run(args),
            Command::Doctor => doctor::run(),
            Command::Schema => output::as_json(&schemars::schema_for!(verifier::Report)).and_then(|json| print(&json)),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "faial-rs", &mut script);
                print(&String::from_utf8_lossy(&script))
            }
        },
        Err(wrong_call) if wrong_call.use_stderr() => {
            terminal::eprint(&terminal::escape_lines(&wrong_call.to_string()));
            Ok(Status::Error)
        }
        Err(help) => help.exit(),
    };
    let status = outcome.unwrap_or_else(|error| {
        terminal::error(&error.to_string());
        Status::Error
    });
    ExitCode::from(status as u8)
}

fn print(text: &str) -> Result<Status, verifier::Error> {
    terminal::print(text).map(|()| Status::Success)
}
