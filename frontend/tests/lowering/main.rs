//! The frontend from outside: source text in; the IR's text, its gaps, or what it computes in the simulator out.

mod c;
mod classes;
mod host;
mod inputs;
mod intactness;
mod ir;
mod kernels;
mod mutants;

use frontend::Options;
use jaminan::{Gap, Program, Stmt, StmtKind};
use simulator::{Input, Simulator};

fn lower(source: &str) -> Program {
    frontend::parse_source("test.cu", source, &Options::default()).unwrap()
}

fn statements(program: &Program) -> Vec<&Stmt> {
    let mut all = Vec::new();
    program.functions.iter().for_each(|function| Stmt::walk(&function.body, &mut |statement| all.push(statement)));
    all
}

fn gaps(program: &Program) -> Vec<Gap> {
    let inside = statements(program).into_iter().filter_map(|statement| match &statement.kind {
        StmtKind::Gap(gap) => Some(gap.clone()),
        _ => None,
    });
    program.kernels.iter().filter_map(|kernel| kernel.body.clone().err()).chain(inside).collect()
}

/// Runs `body` in one thread, where `one` is 1 but no constant, and compares what it hands to `put`.
#[track_caller]
fn computes(declarations: &str, body: &str, expected: &[i32]) {
    let program = lower(&format!(
        "__device__ int *sink; __device__ void put(int value) {{ *sink++ = value; }}
         #define D __device__
         {declarations}
         __device__ void run(int one) {{ {body} }}
         __global__ void k(int *out, int one) {{ sink = out + 1; run(one); *out = sink - out - 1; }}"
    ));
    assert_eq!(gaps(&program), [], "{program}");
    let simulator = Simulator::new(&program, &program.kernels[0]).unwrap();
    let mut run = simulator.run(&Input::linear(1, 1).scalar("one", 1), &Default::default());
    assert!(run.is_clean(), "{:?} {:?}\n{program}", run.ending, run.out_of_bounds);
    let count = run.array::<i32>("out", 1)[0] as usize;
    assert_eq!(&run.array::<i32>("out", count + 1)[1..], expected, "{program}");
}
