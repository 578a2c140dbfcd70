//! `faial-rs scan`, run as a user runs it.

mod comparing;
mod files;
mod headers;
mod repositories;
mod resuming;
#[allow(dead_code)]
#[path = "../cli/sandbox.rs"]
mod sandbox;

use sandbox::{RACY, Run, SAFE, Sandbox};
use scan::Record;
use verifier::Verdict;

/// So many distinct files in `src`, every third one racy, and a copy of the first.
fn corpus(count: usize) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    for number in 0..count {
        let kernel = if number % 3 == 0 { RACY } else { SAFE };
        sandbox.write(&format!("src/k{number:02}.cu"), kernel.replacen('(', &format!("{number}("), 1));
    }
    sandbox.write("src/vendor/copy.cu", sandbox.read("src/k00.cu"));
    sandbox
}

impl Sandbox {
    #[track_caller]
    fn scan(&self, arguments: &str) -> Run {
        let run = self.run(&format!("scan {arguments}"));
        assert_eq!(run.status, 0, "{run:?}");
        run
    }

    /// Times aside.
    fn records(&self, folder: &str) -> Vec<Record> {
        let parse = |line: &str| {
            let mut record: Record = serde_json::from_str(line).unwrap();
            record.file.timings = None;
            record.file.kernels.iter_mut().for_each(|kernel| kernel.timings = None);
            record
        };
        self.read(&format!("{folder}/results.jsonl")).lines().map(parse).collect()
    }

    /// Each record's name, with its kernels' verdicts.
    fn outline(&self, folder: &str) -> Vec<(String, Vec<Verdict>)> {
        let verdicts = |record: &Record| record.file.kernels.iter().map(|kernel| kernel.verdict()).collect();
        self.records(folder).iter().map(|record| (record.name().to_string(), verdicts(record))).collect()
    }
}

fn outline(expected: &[(&str, &[Verdict])]) -> Vec<(String, Vec<Verdict>)> {
    expected.iter().map(|&(name, verdicts)| (name.into(), verdicts.into())).collect()
}
