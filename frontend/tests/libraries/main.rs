//! The built-in headers and inline PTX, run in the simulator and compared with what CUDA documents.

mod collectives;
mod memory;
mod numbers;
mod ptx;
mod warps;

use jaminan::{Program, Stmt, StmtKind};
use simulator::{Input, Run, Simulator};

fn program(source: &str) -> Program {
    frontend::parse_source("test.cu", source, &frontend::Options::default()).unwrap()
}

/// The details of the gaps anywhere in the source's code.
fn gaps(source: &str) -> Vec<String> {
    let program = program(source);
    let mut details: Vec<_> =
        program.kernels.iter().filter_map(|k| k.body.clone().err()).map(|gap| gap.detail).collect();
    for function in &program.functions {
        Stmt::walk(&function.body, &mut |stmt| {
            if let StmtKind::Gap(gap) = &stmt.kind {
                details.push(gap.detail.clone());
            }
        });
    }
    details
}

fn kernel(preamble: &str, body: &str) -> String {
    format!("{preamble}\n__global__ void k(double *out) {{\nint t = threadIdx.x;\n{body}\n}}\n")
}

/// Runs one block to its end. The body sees `double *out` and `int t`, the thread's index.
#[track_caller]
fn run(preamble: &str, threads: u32, body: &str) -> Run {
    let program = program(&kernel(preamble, body));
    let simulator = Simulator::new(&program, &program.kernels[0]).unwrap();
    let run = simulator.run(&Input::linear(1, threads), &simulator::Options::default());
    assert!(matches!(run.ending, simulator::Ending::Finished), "{body}: {:?}", run.ending);
    run
}

/// Checks that the body has no defect, and leaves `expected(t)` in each `out[t]`.
#[track_caller]
fn check_threads(preamble: &str, threads: u32, body: &str, expected: impl Fn(i64) -> i64) {
    let mut run = run(preamble, threads, body);
    assert!(run.is_clean(), "{body}: {:?} {:?} {:?}", run.races, run.divergences, run.out_of_bounds);
    let expected: Vec<f64> = (0..threads.into()).map(|t| expected(t) as f64).collect();
    assert_eq!(run.array::<f64>("out", threads as usize), expected, "{body}");
}

/// Checks the value of each expression, converted to `double`.
#[track_caller]
fn check_values<T: Copy + Into<f64>>(preamble: &str, cases: &[(&str, T)]) {
    let body: String =
        cases.iter().enumerate().map(|(i, (code, _))| format!("out[{i}] = (double)({code});\n")).collect();
    let values = run(preamble, 1, &body).array::<f64>("out", cases.len());
    let wrong: Vec<_> = cases.iter().zip(values).filter(|(case, value)| case.1.into() != *value).collect();
    assert!(wrong.is_empty(), "{:?}", wrong.iter().map(|(case, value)| (case.0, value)).collect::<Vec<_>>());
}

/// Checks that `before` and `after` race, and that `barrier` between them is the cure.
#[track_caller]
fn check_needs(preamble: &str, threads: u32, before: &str, barrier: &str, after: &str) {
    assert!(!run(preamble, threads, &format!("{before}\n{after}")).races.is_empty(), "{before} {after}");
    let cured = run(preamble, threads, &format!("{before}\n{barrier}\n{after}"));
    assert!(cured.is_clean(), "{before} {barrier} {after}: {:?} {:?}", cured.races, cured.divergences);
}
