//! Generated kernels, on launches that fit their arrays and on launches that do not.
//!
//! Each is hardened twice, with proofs and with every guard. Neither version may upset the sanitizer, and the two must
//! agree, so a wrong proof shows even where the access would land in another array. Where no access is refused, both
//! must agree with the original too.

use crate::native::{Argument, Launch, Outcome, Program};
use harden::Options;
use harden::manifest::Status;
use proofs_tests::kernels::Case;
use std::ops::Range;

const LIBRARY: &str = include_str!("../../../proofs-tests/src/kernels/rules/library.cuh");
/// Kernels that share their macros and the shape of their blocks.
const FILE_KERNELS: u64 = 10;
const PROGRAM_KERNELS: usize = 50;

#[derive(Debug, Default)]
struct Tally {
    kernels: usize,
    /// Launches on which all three versions agreed.
    valid: usize,
    /// Launches on which an access was refused.
    contained: usize,
    /// Launches that divided by zero, or did not end.
    stopped: usize,
    sites: usize,
    proved_or_hoisted: usize,
}

/// The number after the first of these words in a generated file.
fn number_after(file: &str, words: &[&str]) -> u32 {
    let rest = words.iter().find_map(|word| Some(file.split_once(word)?.1)).unwrap();
    rest.split(|it: char| !it.is_ascii_digit()).next().unwrap().parse().unwrap()
}

fn launches(file: &str, seed: u64) -> Vec<Launch> {
    let x = number_after(file, &["--block-dim ", "blockDim.x <= "]);
    let y = number_after(file, &[&format!("--block-dim {x},"), "blockDim.y <= "]);
    let (size, turn) = (number_after(file, &["#define SIZE "]), seed as u32);
    let launch = |blocks: u32, block: [u32; 2], lengths: [u32; 5], [n, m, scale]: [i32; 3]| {
        let mut arguments: Vec<_> = lengths[..3].iter().map(|&length| Argument::Words((0..length).collect())).collect();
        let input = (0..lengths[3]).map(|at| ((((at + turn) * 37 % 13) as i32 - 3).wrapping_mul(scale)) as u32);
        arguments.extend([Argument::Words(input.collect()), Argument::Number(n.into()), Argument::Number(m.into())]);
        Launch { grid: [blocks, 1, 1], block: [block[0], block[1], 1], shared_bytes: 4 * lengths[4], arguments }
    };
    let (ample, [n, m]) = ([4 * size; 5], [(turn % 5) as i32, (turn / 5 % 4 + 1) as i32]);
    let short = std::array::from_fn(|at| if at as u32 == turn % 5 { turn * 7 % size } else { 4 * size });
    vec![
        launch(1, [x, y], ample, [n, m, 1]),
        launch(2, [x, y], ample, [4 - n, 5 - m, 1]),
        launch(2, [x, y], short, [n, m, 1]),
        launch(3, [x, y], [size, 3, x, 2, size], [4, 4, 1]),
        launch(2, [x, y], ample, [[-1, -3, 9, 23][seed as usize % 4], [7, 1, 19][seed as usize % 3], 1]),
        launch(6, [x + if x >= 32 { 32 } else { 7 }, y], ample, [n, m, 1]),
    ]
}

fn check(seeds: Range<u64>, tally: &mut Tally) {
    let (mut program, mut kernels) = (Program::default(), Vec::new());
    for first in seeds.step_by(FILE_KERNELS as usize) {
        let files: Vec<String> = (first..first + FILE_KERNELS).map(|seed| Case::plain(seed).to_string()).collect();
        let others = files[1..].iter().map(|file| file.split_once(LIBRARY).unwrap().1);
        let source = format!("#undef CAP\n#undef SIZE\n#undef WARP\n{}{}", files[0], String::from_iter(others));
        let block_dim = ((first / FILE_KERNELS).is_multiple_of(2)).then(|| launches(&files[0], first)[0].block);
        let versions = program.add(&source, &Options { block_dim, ..Options::default() });
        let guarded =
            program.add_hardened(&crate::hardened(&source, &Options { guard_all: true, ..Options::default() }));
        for (((versions, guarded), file), seed) in std::iter::zip(versions, guarded).zip(files).zip(first..) {
            kernels.push((versions, guarded, launches(&file, seed), file));
        }
    }
    let binary = program.compile();
    for (versions, guarded, launches, file) in kernels {
        let run = |kernel: usize, launches: &[&Launch]| {
            let outcomes = binary.run(&Vec::from_iter(launches.iter().map(|&launch| (kernel, launch))));
            outcomes.unwrap_or_else(|(at, complaint)| panic!("{complaint}\non {:?}\n{file}", launches[at]))
        };
        let all = Vec::from_iter(&launches);
        let (with_proofs, with_guards) = (run(versions.hardened, &all), run(guarded, &all));
        let is_valid = |outcome: &Outcome| outcome.has_ended && outcome.fault.is_none();
        let valid: Vec<usize> = (0..all.len()).filter(|&at| is_valid(&with_guards[at])).collect();
        let originals = run(versions.original, &Vec::from_iter(valid.iter().map(|&at| all[at])));
        for (at, (proved, guarded)) in std::iter::zip(&with_proofs, &with_guards).enumerate() {
            let has_ended = proved.has_ended && guarded.has_ended;
            assert!(
                !has_ended || proved == guarded,
                "the proofs change launch {at}: {:?}\n{file}",
                (&proved.fault, &guarded.fault)
            );
            tally.stopped += usize::from(!has_ended);
            tally.contained += usize::from(has_ended && guarded.fault.is_some());
        }
        for (&at, original) in std::iter::zip(&valid, originals) {
            assert!(original == with_proofs[at], "the guards change launch {at}\n{file}");
        }
        (tally.kernels, tally.valid) = (tally.kernels + 1, tally.valid + valid.len());
        tally.sites += versions.kernel.sites.len();
        tally.proved_or_hoisted += versions.kernel.sites.iter().filter(|site| site.status < Status::Guarded).count();
    }
}

/// `HARDEN_SEEDS=0..1000` runs others.
#[test]
fn generated_kernels_keep_their_results_and_stay_in_bounds() {
    let seeds = std::env::var("HARDEN_SEEDS").unwrap_or("0..40".into());
    let (start, end) =
        seeds.split_once("..").map(|(start, end)| (start.parse().unwrap(), end.parse().unwrap())).unwrap();
    let mut tally = Tally::default();
    for first in (start..end).step_by(PROGRAM_KERNELS) {
        check(first..(first + PROGRAM_KERNELS as u64).min(end), &mut tally);
        println!("{tally:?}");
    }
    assert!(tally.valid > tally.kernels && tally.contained > tally.kernels && tally.proved_or_hoisted > 0, "{tally:?}");
}
