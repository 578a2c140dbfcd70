//! A file's copy has every header that the file would find where it lies.

use crate::sandbox::Sandbox;
use std::os::unix::fs::symlink;
use verifier::Verdict;

/// It races only if it has read [`SETTING`].
const KERNEL: &str =
    "\n#ifndef D\n#define D 1\n#endif\n__global__ void k(int *a) { a[threadIdx.x / D] = threadIdx.x; }\n";
const SETTING: &str = "#define D 2\n";

fn verdicts(sandbox: &Sandbox, arguments: &str) -> Vec<Verdict> {
    sandbox.scan(&format!("{arguments} -o out"));
    sandbox.outline("out").into_iter().flat_map(|(_, verdicts)| verdicts).collect()
}

#[test]
fn however_the_include_is_spelt() {
    for (text, header, options) in [
        ("#include CFG", "cfg.h", "-D 'CFG=\"cfg.h\"'"),
        ("#define S(x) #x\n#include S(cfg.h)", "cfg.h", ""),
        ("#include \"empty/../cfg.h\"", "cfg.h", ""),
        ("#include <../cfg.h>", "cfg.h", "-I empty"),
        ("#include <config>", "inc/config", ""),
        ("#include \"a/choose.h\"\n#include \"b/use.h\"", "b/cfg.h", ""),
        ("#define HAS(x) __has_include(x)\n#if HAS(\"cfg.h\")\n#define D 2\n#endif", "cfg.h", ""),
        ("#include \"link/cfg.h\"", "real/cfg.h", ""),
    ] {
        let others = [
            ("empty/notes.txt", ""),
            ("a/choose.h", "#define CFG \"cfg.h\""),
            ("a/cfg.h", ""),
            ("b/use.h", "#include CFG"),
        ];
        let (sandbox, main) = (Sandbox::with(&[]), format!("{text}{KERNEL}"));
        others
            .iter()
            .chain(&[("k.cu", &*main), (header, SETTING)])
            .for_each(|(name, text)| sandbox.write(&format!("src/{name}"), text));
        symlink("real", sandbox.path("src/link")).unwrap();
        assert_eq!(verdicts(&sandbox, &format!("src {options}")), [Verdict::True], "{text}");
    }
}

#[test]
fn a_repository_keeps_its_links_to_folders() {
    let upstream = Sandbox::with(&[("k.cu", &format!("#include \"link/cfg.h\"{KERNEL}")), ("real/cfg.h", SETTING)]);
    symlink("real", upstream.path("link")).unwrap();
    upstream.commit();
    assert_eq!(verdicts(&Sandbox::with(&[]), &format!("{}@HEAD", upstream.path(".git").display())), [Verdict::True]);
}

#[test]
fn a_source_may_lie_in_a_hidden_folder_of_a_checkout() {
    let main = format!("#include \"cfg.h\"{KERNEL}");
    let sandbox =
        Sandbox::with(&[(".git/HEAD", ""), (".deps/lib/src/k.cu", &main), (".deps/lib/include/cfg.h", SETTING)]);
    assert_eq!(verdicts(&sandbox, ".deps/lib"), [Verdict::True]);
}

#[test]
fn a_kernel_in_a_header_is_checked_under_each_includers_macros() {
    let sandbox = Sandbox::with(&[("src/k.cuh", KERNEL), ("src/m.cu", &format!("{SETTING}#include \"k.cuh\""))]);
    assert_eq!(verdicts(&sandbox, "src"), [Verdict::Proved, Verdict::True]);
}
