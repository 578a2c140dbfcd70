//! Whole CUDA kernels through the simulator. `t` is `threadIdx.x` and `sync` a block barrier.

mod divergence;
mod invented;
mod races;
mod search;
mod values;

use jaminan::Program;
use simulator::{Doubt, Input, Options, Run, Simulator};

fn program(source: &str) -> Program {
    let text = format!("#define t threadIdx.x\n#define sync __syncthreads()\n{source}");
    frontend::parse_source("k.cu", &text, &Default::default()).unwrap()
}

fn run_with(source: &str, input: &Input, options: &Options) -> Run {
    let program = program(source);
    Simulator::new(&program, &program.kernels[0]).unwrap().run(input, options)
}

/// A kernel with this body, `int *a, *b`, `int n` and `__shared__ int s[256]`.
fn kernel(body: &str) -> String {
    format!("__global__ void k(int *a, int *b, int n) {{ __shared__ int s[256]; {body} }}")
}

fn run(body: &str, blocks: u32, threads: u32) -> Run {
    run_with(&kernel(body), &Input::linear(blocks, threads), &Options::default())
}

#[derive(Debug, PartialEq)]
enum Found {
    Nothing,
    Certain,
    Doubtful(Doubt),
}

/// The most certain of some findings.
fn best(doubts: impl Iterator<Item = Option<Doubt>>) -> Found {
    doubts.min().map_or(Found::Nothing, |doubt| doubt.map_or(Found::Certain, Found::Doubtful))
}

/// The same in either order of threads.
#[track_caller]
fn race_with(body: &str, blocks: u32, threads: u32, options: Options) -> Found {
    let program = program(&kernel(body));
    let simulator = Simulator::new(&program, &program.kernels[0]).unwrap();
    let [up, down] = [false, true].map(|descending| {
        let run = simulator.run(&Input::linear(blocks, threads), &Options { descending, ..options.clone() });
        assert_eq!(run.ending, simulator::Ending::Finished);
        best(run.races.iter().map(|race| race.doubt))
    });
    assert_eq!(up, down);
    up
}

#[track_caller]
fn race(body: &str, blocks: u32, threads: u32) -> Found {
    race_with(body, blocks, threads, Options::default())
}
