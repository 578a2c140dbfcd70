//! Prints the IR of CUDA files, or with `--gaps` only what was not modelled.
//!
//! `cargo run -p frontend --example lower -- [--gaps] [-DNAME] [-IFOLDER] [--instantiate=K<ARGS>] FILE…`

use jaminan::{Gap, Program, Stmt, StmtKind};

fn print_gaps(program: &Program) {
    let mut gaps: Vec<&Gap> = program.kernels.iter().filter_map(|kernel| kernel.body.as_ref().err()).collect();
    for function in &program.functions {
        Stmt::walk(&function.body, &mut |statement| {
            if let StmtKind::Gap(gap) = &statement.kind {
                gaps.push(gap);
            }
        });
    }
    for Gap { span, kind, detail } in gaps {
        println!("{}:{}: {kind:?}: {detail}", program.files[span.file.0 as usize], span.line);
    }
    let lost = program.host.targets.iter().filter_map(|target| target.lost.first().filter(|_| target.kernel.is_some()));
    for Gap { span, kind, detail } in lost {
        println!("{}:{}: {kind:?}: {detail}", program.files[span.file.0 as usize], span.line);
    }
    println!("{}: {} kernels", program.files[0], program.kernels.len());
}

fn main() {
    let (mut options, mut gaps_only) = (frontend::Options::default(), false);
    for argument in std::env::args().skip(1) {
        if argument == "--gaps" {
            gaps_only = true;
        } else if let Some(define) = argument.strip_prefix("-D") {
            options.defines.push(define.into());
        } else if let Some(folder) = argument.strip_prefix("-I") {
            options.include_dirs.push(folder.into());
        } else if let Some(instance) = argument.strip_prefix("--instantiate=") {
            options.instantiate.push(instance.into());
        } else {
            match frontend::parse(argument.as_ref(), &options) {
                Ok(program) if gaps_only => print_gaps(&program),
                Ok(program) => print!("{program}"),
                Err(error) => eprintln!("{error}"),
            }
        }
    }
}
