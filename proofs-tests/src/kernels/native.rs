//! Compiles kernels for this machine against `shim.h`, and holds their results against the simulator's.

use super::observe::{OUTPUTS, Sample};
use super::{Case, Fault, FaultKind, LIBRARY};
use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::process::Command;

/// The kernels cast between pointers to words, bytes and vectors, as CUDA code does.
const FLAGS: [&str; 5] = ["-std=c++17", "-O0", "-w", "-fno-strict-aliasing", "-ffp-contract=off"];

pub(super) struct Trial {
    pub case: Case,
    pub samples: Vec<Sample>,
}

fn program(trials: &[Trial]) -> String {
    let mut text = format!("{}\n{LIBRARY}", include_str!("shim.h"));
    for Trial { case, .. } in trials {
        text += &format!("#undef CAP\n#undef SIZE\n#undef WARP\n{}{}\n", super::defines(&case.contract), case.text);
    }
    let names: Vec<String> = trials.iter().map(|trial| trial.case.name()).collect();
    text + &format!("shim::Kernel shim::kernels[] = {{{}}};\n", names.join(", "))
}

/// One line for each run, as the shim's `main` reads them.
fn requests(trials: &[Trial]) -> String {
    let mut text = String::new();
    for (kernel, trial) in trials.iter().enumerate() {
        for Sample { launch, input, .. } in &trial.samples {
            let ([bx, by, _], [gx, gy, _]) = (launch.block, launch.grid);
            let _ = write!(text, "{kernel} {bx} {by} {gx} {gy} {} {} {}", launch.n, launch.m, input.len());
            text.extend(input.iter().map(|value| format!(" {value}")));
            text.push('\n');
        }
    }
    text
}

fn compile_and_run(trials: &[Trial]) -> io::Result<String> {
    let folder = tempfile::tempdir()?;
    let [source, binary, input] = ["kernels.cpp", "kernels", "runs"].map(|name| folder.path().join(name));
    fs::write(&source, program(trials))?;
    fs::write(&input, requests(trials))?;
    let compiler = std::env::var("CXX").unwrap_or_else(|_| "g++".into());
    let compiled = Command::new(&compiler).args(FLAGS).arg(&source).arg("-o").arg(&binary).output();
    let compiled = compiled.map_err(|cause| io::Error::other(format!("cannot run {compiler}: {cause}")))?;
    if !compiled.status.success() {
        return Err(io::Error::other(format!("{compiler} failed:\n{}", String::from_utf8_lossy(&compiled.stderr))));
    }
    let output = Command::new(&binary).stdin(File::open(&input)?).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn compare(sample: &Sample, line: Option<&str>) -> Result<(), Fault> {
    let differ = |what: String| Err(FaultKind::OutputsDiffer.because(format!("{what} on {:?}", sample.launch)));
    let native: Vec<u32> = line.unwrap_or_default().split_whitespace().map_while(|word| word.parse().ok()).collect();
    if native.len() != sample.output.len() {
        return differ("the native run crashed or hung".into());
    }
    let words = sample.input.len();
    match (0..native.len()).find(|&at| native[at] != sample.output[at]) {
        Some(at) => {
            let element = format!("{}[{}]", OUTPUTS[at / words], at % words);
            differ(format!("{element} is {} natively and {} in the simulator", native[at], sample.output[at]))
        }
        None => Ok(()),
    }
}

/// One result for each trial, from a single compilation unless a run crashes.
pub(super) fn check(trials: &[Trial]) -> io::Result<Vec<Result<(), Fault>>> {
    let mut results = Vec::new();
    while results.len() < trials.len() {
        let remaining = &trials[results.len()..];
        let output = compile_and_run(remaining)?;
        let mut lines = output.lines();
        for trial in remaining {
            let own: Vec<_> = trial.samples.iter().map(|sample| (sample, lines.next())).collect();
            results.push(own.iter().try_for_each(|&(sample, line)| compare(sample, line)));
            if own.iter().any(|(_, line)| line.is_none()) {
                break;
            }
        }
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use super::super::{PARAMETERS, examine};
    use super::*;

    #[test]
    fn other_results_and_crashes_are_caught() {
        let kernel = |seed: u64, body: &str| {
            Case::plain(seed).with_text(&format!("__global__ void k{seed}({PARAMETERS}) {{ {body} }}"))
        };
        let trial = |seed, body| {
            let samples = examine(&[kernel(seed, "res[3] = 9;")]).remove(0).unwrap().unwrap().samples;
            Trial { case: kernel(seed, body), samples }
        };
        let trials = [trial(0, "res[3] = 8;"), trial(1, "_exit(1);"), trial(2, "res[3] = 9;")];
        let details: Vec<_> =
            check(&trials).unwrap().into_iter().map(|result| result.err().map(|fault| fault.detail)).collect();
        assert!(details[0].as_ref().unwrap().starts_with("res[3] is 8 natively and 9 in the simulator"));
        assert!(details[1].as_ref().unwrap().starts_with("the native run crashed"));
        assert_eq!(details[2], None);
    }
}
