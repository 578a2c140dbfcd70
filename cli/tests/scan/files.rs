//! Which files are found, what each one's record holds, and what a bad one costs.

use crate::sandbox::{RACY, SAFE, Sandbox};
use crate::{corpus, outline};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use verifier::Verdict::{Proved, True};

const BY_STRIDE: &str = "#include \"stride.h\"\n__global__ void k(int *a) { a[threadIdx.x * STRIDE] = threadIdx.x; }\n";

#[test]
fn kernels_are_found_in_any_file_of_c_or_cuda() {
    let plain = "// Nothing here is __global__.\nint main() {}";
    let sandbox = Sandbox::with(&[("src/a.cu", SAFE), ("src/b.hpp", RACY), ("src/c.cpp", plain), ("src/d.md", RACY)]);
    let run = sandbox.scan("src -o src/out");
    assert_eq!(sandbox.outline("src/out"), outline(&[("src:a.cu", &[Proved]), ("src:b.hpp", &[True])]));
    assert_eq!(run.stdout, "2 kernels in 2 files: 1 proved, 1 with a true alarm\n");
}

#[test]
fn kernels_that_a_macro_hides_are_named() {
    let sandbox =
        Sandbox::with(&[("src/a.cu", &format!("#if HAVE_CUDA\n{RACY}#endif")), ("src/b.cu", "int main() {}")]);
    sandbox.scan("src -o out");
    let warnings: Vec<_> = sandbox.records("out").into_iter().map(|record| record.file.warnings.concat()).collect();
    assert!(warnings[0].contains("the text defines `pairs`") && warnings[1].is_empty(), "{warnings:?}");
}

#[test]
fn a_record_has_the_report_of_check() {
    let sandbox = Sandbox::with(&[("lib/k.cu", BY_STRIDE), ("include/stride.h", "#define STRIDE 0")]);
    sandbox.scan(". -o out");
    let (scanned, checked) = (sandbox.records("out").remove(0).file, sandbox.check("lib/k.cu").files.remove(0));
    assert_eq!((&scanned.path, &scanned.notes), (&checked.path, &checked.notes));
    let [scanned, checked] = [scanned, checked].map(|mut file| file.kernels.remove(0));
    assert_eq!((&scanned.verdicts, &scanned.assumptions), (&checked.verdicts, &checked.assumptions));
    assert_eq!(
        (&scanned.alarms[0].locations, &scanned.alarms[0].repeat),
        (&checked.alarms[0].locations, &checked.alarms[0].repeat)
    );
}

#[test]
fn identical_files_are_analysed_once_and_reported_twice() {
    let sandbox = corpus(2);
    let run = sandbox.scan("src -o out");
    assert!(run.stderr.starts_with("2 files to analyse\n"), "{run:?}");
    assert_eq!(run.stdout, "3 kernels in 3 files: 1 proved, 2 with a true alarm\n");
    let copy = sandbox.records("out").pop().unwrap();
    assert_eq!((copy.same_as.unwrap().to_string(), copy.file.kernels.len()), ("src:k00.cu".into(), 0));
    assert!(
        sandbox.read("out/kernels.csv").contains("\nsrc,,vendor/copy.cu,src:k00.cu,,pairs0,,k00.cu:1:17,true,CIDI,")
    );
}

#[test]
fn equal_text_with_other_headers_is_not_identical() {
    let sandbox = Sandbox::with(&[]);
    for (project, stride) in [("a", 1), ("b", 0), ("c", 1)] {
        sandbox.write(&format!("all/{project}/src/k.cu"), BY_STRIDE);
        sandbox.write(&format!("all/{project}/include/stride.h"), format!("#define STRIDE {stride}"));
    }
    sandbox.scan("all -o out");
    let expected = [("all:a/src/k.cu", &[Proved][..]), ("all:b/src/k.cu", &[True]), ("all:c/src/k.cu", &[])];
    assert_eq!(sandbox.outline("out"), outline(&expected));
}

#[test]
fn a_template_in_a_header_is_guessed_only_there() {
    let header =
        format!("{SAFE}template <int N> __global__ void share(int *a) {{ a[threadIdx.x / N] = threadIdx.x; }}");
    let user = "#include \"k.cuh\"\nvoid host(int *a) { share<1><<<1, 8>>>(a); fill<<<1, 8>>>(a, 8); }";
    let sandbox =
        Sandbox::with(&[("src/idle.cu", "#include \"k.cuh\""), ("src/k.cuh", &header), ("src/user.cu", user)]);
    let titles = |folder| -> Vec<Vec<String>> {
        let title = |kernel: &verifier::KernelReport| if kernel.guessed { "a guess" } else { kernel.title() }.into();
        sandbox.records(folder).iter().map(|record| record.file.kernels.iter().map(title).collect()).collect()
    };
    sandbox.scan("src -o all");
    assert_eq!(titles("all"), [vec!["fill"], vec!["fill", "a guess"], vec!["fill", "share<1>"]]);
    sandbox.scan("src/idle.cu -o one");
    assert_eq!(titles("one"), [["fill", "a guess"]]);
}

#[test]
fn headers_outside_a_folder_keep_their_relative_names() {
    let main = "#include \"../common/k.h\"\n#include <stride.h>";
    let kernel = BY_STRIDE.replace("#include \"stride.h\"", "#include <stride.h>");
    let sandbox =
        Sandbox::with(&[("p/src/a.cu", main), ("p/common/k.h", &kernel), ("other/stride.h", "#define STRIDE 0")]);
    sandbox.scan("p/src -I other -o out");
    assert_eq!(sandbox.records("out")[0].file.kernels[0].alarms[0].locations[0].path, "../common/k.h");
    assert!(!sandbox.read("out/results.jsonl").contains("bundle"));
}

#[test]
fn a_bad_file_costs_one_record() {
    let crash = format!("__global__ void k(int *a) {{ a[0] = {}1; }}", "- ".repeat(2_000_000));
    let doublings: String = (1..40).map(|level| format!("#define A{level} A{0} A{0}\n", level - 1)).collect();
    let greedy = format!("#define A0 1,\n{doublings}int table[] = {{A39}};");
    let files = [("src/a.cu", "\0"), ("src/b.cu", &crash), ("src/c.cu", &greedy), ("src/z.cu", SAFE)];
    let sandbox = Sandbox::with(&files);
    std::fs::write(sandbox.path("src").join(OsStr::from_bytes(b"d\xff.cu")), RACY).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path("src/e.cu")).status().unwrap().success());
    sandbox.write(&format!("src/{}k.cu", ("f".repeat(200) + "/").repeat(12)), RACY);
    let run = sandbox.scan("src -o out --jobs 1 --memory-limit 300");
    assert_eq!(run.stdout, "1 kernel in 7 files: 1 proved, 6 files with an error\n");
    let causes = ["binary data", "b.cu", "more than 300 MB", "not UTF-8", "not a regular file", "2048 bytes"];
    for (record, cause) in std::iter::zip(sandbox.records("out"), causes) {
        assert!(record.file.error.as_ref().unwrap().contains(cause), "{record:?}");
    }
}

#[test]
fn a_file_that_takes_too_long_can_be_tried_again() {
    let sandbox = Sandbox::with(&[("src/a.cu", SAFE)]);
    let status = std::process::Command::new("mkfifo").arg(sandbox.path("pipe.h")).status().unwrap();
    assert!(status.success());
    sandbox.write("src/b.cu", format!("#define PIPE \"{}\"\n#include PIPE\n{RACY}", sandbox.path("pipe.h").display()));
    sandbox.run("scan src -o out --file-timeout 1");
    assert!(sandbox.records("out")[1].file.error.as_ref().unwrap().contains("raise --file-timeout"));
    std::fs::remove_file(sandbox.path("pipe.h")).unwrap();
    assert!(sandbox.run("scan src -o out").stderr.starts_with("0 files to analyse"));
    sandbox.scan("src -o out --retry");
    assert!(sandbox.records("out").iter().all(|record| record.file.error.is_none() && record.file.kernels.len() == 1));
}

#[test]
fn a_name_is_no_formula_in_the_spreadsheet() {
    let sandbox = Sandbox::with(&[("src/=cmd(\"a\"),\x1b.cu", SAFE)]);
    sandbox.scan("src -o out");
    assert!(sandbox.read("out/kernels.csv").contains("\nsrc,,\"'=cmd(\"\"a\"\"),\\u001b.cu\",,,fill,"));
}

#[test]
fn wrong_calls_are_refused() {
    let sandbox =
        Sandbox::with(&[("src/a.cu", SAFE), ("list.tsv", "source\targs\nsrc\t-o elsewhere"), ("none/a.txt", "")]);
    sandbox.run("scan missing -o out").assert_refused("missing is no folder, manifest or git URL");
    sandbox.run("scan src -o out --std c++3").assert_refused("--std c++3");
    sandbox.run("scan src -o out --shard 0/2").assert_refused("from 1 to N");
    sandbox.run("scan list.tsv -o out").assert_refused("the options of src: unexpected argument '-o'");
    assert!(!sandbox.path("out").exists());
    sandbox.run("scan src -o list.tsv").assert_refused("cannot create list.tsv");
    let run = sandbox.run("scan none -o out");
    assert!(run.status == 2 && run.stderr.contains("no CUDA file"), "{run:?}");
}
