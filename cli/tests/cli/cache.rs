//! Results that are kept between runs.

use crate::sandbox::{Sandbox, verdicts};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use verifier::Verdict;

fn project() -> Sandbox {
    let kernel = "#include \"step.h\"\n__global__ void k(int *a) { a[threadIdx.x / STEP] = threadIdx.x; }";
    Sandbox::with(&[("k.cu", kernel), ("inc/step.h", "#ifndef STEP\n#define STEP 1\n#endif")])
}

/// Each with its inode, which changes when it is written again.
fn entries(sandbox: &Sandbox) -> Vec<(PathBuf, u64)> {
    let files = fs::read_dir(sandbox.path(".cache/faial-rs/v1")).unwrap().map(Result::unwrap);
    files.filter(|file| file.file_name() != "swept").map(|file| (file.path(), file.metadata().unwrap().ino())).collect()
}

#[test]
fn an_entry_is_reused_until_an_input_changes() {
    let sandbox = project();
    let (first, kept) = (sandbox.check(""), entries(&sandbox));
    assert_eq!((verdicts(&first), kept.len()), (vec![Verdict::Proved], 1));
    assert_eq!((sandbox.check(""), entries(&sandbox)), (first, kept));
    assert_eq!(verdicts(&sandbox.check("-DSTEP=2")), [Verdict::True]);
    sandbox.write("step.h", "#define STEP 2");
    assert_eq!(verdicts(&sandbox.check("")), [Verdict::True]);
    sandbox.write("step.h", "#define STEP 1");
    assert_eq!(verdicts(&sandbox.check("")), [Verdict::Proved]);
    sandbox.write("faial.toml", "[[kernel]]\nname = 'k'\nsizes = { a = 2 }");
    assert_eq!(verdicts(&sandbox.check("")), [Verdict::True]);
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let sandbox = project();
    let first = sandbox.check("-DSTEP=2");
    let (entry, _) = entries(&sandbox).remove(0);
    let bytes = fs::read(&entry).unwrap();
    let verdict = bytes.windows(6).position(|it| it == b"\"true\"").unwrap();
    let forged = [&bytes[..verdict], b"\"proved\"", &bytes[verdict + 6..]].concat();
    for damaged in [forged, bytes[..bytes.len() / 2].to_vec(), Vec::new()] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(sandbox.check("-DSTEP=2"), first);
    }
}

#[test]
fn runs_may_share_a_cache_or_have_none() {
    let sandbox = project();
    let alone = sandbox.check("--no-cache");
    assert!(!sandbox.path(".cache").exists());
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| assert_eq!(sandbox.check(""), alone)))));
    assert_eq!(sandbox.check("--cache-dir k.cu"), alone);
}

#[test]
fn a_header_that_a_macro_names_may_be_shadowed() {
    let sandbox = project();
    let computed = "#define TEXT(name) #name\n#include TEXT(step.h)";
    sandbox.write("k.cu", sandbox.read("k.cu").replace("#include \"step.h\"", computed));
    assert_eq!(verdicts(&sandbox.check("-I first -I inc")), [Verdict::Proved]);
    assert_eq!(entries(&sandbox).len(), 1);
    sandbox.write("first/step.h", "#define STEP 2");
    assert_eq!(verdicts(&sandbox.check("-I first -I inc")), [Verdict::True]);
}
