//! The long run over generated kernels: `kernels FIRST_SEED COUNT`. `kernels SEED` prints one kernel.

use proofs_tests::kernels::{self, Case};
use std::process::ExitCode;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|argument| argument.parse()).collect();
    match numbers.as_deref() {
        Ok(&[seed]) => {
            print!("{}", Case::new(seed));
            ExitCode::SUCCESS
        }
        Ok(&[first, count]) => run(first, count),
        _ => {
            eprintln!("usage: kernels FIRST_SEED COUNT to check kernels, or kernels SEED to print one");
            ExitCode::from(2)
        }
    }
}

fn run(first: u64, count: u64) -> ExitCode {
    match kernels::check(first..first.saturating_add(count), |disagreement| println!("{}", disagreement.shrunk())) {
        Ok(tally) => {
            println!("{tally}");
            ExitCode::from(u8::from(tally.disagreements > 0))
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
