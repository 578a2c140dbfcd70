//! However little is declared before a file, it means what it does to nvcc.

use verifier::{Options, Verdict};

fn verdict(declarations: &str, index: &str) -> Verdict {
    let source = format!("{declarations}\n__global__ void k(int *a) {{ int t = threadIdx.x; a[{index}] = t; }}");
    let options = Options { block_dim: Some([64, 1, 1]), infer_preconditions: false, ..Options::default() };
    verifier::check_source("k.cu", &source, &options).unwrap().files[0].kernels[0].verdict()
}

#[test]
fn a_files_own_template_is_not_outbid_by_the_samples_vector_math() {
    let own = "template <class V> __device__ V max(V a, V b) { return a.x > b.x ? a : b; }\n";
    let index = "max(make_int2(1, 0), make_int2(0, t)).y";
    assert_eq!(verdict("", index), Verdict::Proved);
    assert_eq!(verdict(own, index), Verdict::True);
    assert_eq!(verdict(&format!("{own}void host() {{ cudaDeviceSynchronize(); }}"), index), Verdict::True);
}

#[test]
fn a_condition_sees_the_limits_with_no_include() {
    let divisor = |test| format!("#if INT_MAX {test} 32767\n#define D 2\n#else\n#define D 1\n#endif");
    assert_eq!(verdict(&divisor(">"), "t / D"), Verdict::True);
    assert_eq!(verdict(&divisor("<"), "t / D"), Verdict::Proved);
}

#[test]
fn a_files_overload_stands_beside_those_of_the_math_library() {
    let own = "__device__ int cbrt(int x) { return x; }";
    assert_eq!(verdict(own, "cbrt(t)"), Verdict::Proved);
    assert_ne!(verdict(own, "(int)cbrt((double)t)"), Verdict::Proved);
}

#[test]
fn a_name_that_is_pasted_together_is_declared() {
    let divisor = "#define JOIN(a, b) a##b\n#if JOIN(FP, _ZERO) == 2\n#define D 2\n#else\n#define D 1\n#endif";
    assert_eq!(verdict(divisor, "t / D"), Verdict::True);
}

#[test]
fn a_condition_sees_the_c_library_with_no_include() {
    assert_eq!(verdict("#ifdef RAND_MAX\n#define D 2\n#else\n#define D 1\n#endif", "t / D"), Verdict::True);
}

#[test]
fn a_header_that_no_scan_finds_sees_the_same_prelude() {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("config.h");
    for (name, expected) in
        [("M_PI", Verdict::True), ("INT_MAX", Verdict::True), ("EOF", Verdict::True), ("M_PIE", Verdict::Proved)]
    {
        std::fs::write(&header, format!("#ifdef {name}\n#define D 2\n#else\n#define D 1\n#endif\n")).unwrap();
        for directive in [format!("#import {header:?}"), format!("#define CONFIG {header:?}\n#include CONFIG")] {
            assert_eq!(verdict(&directive, "t / D"), expected, "{name} {directive}");
        }
    }
}

#[test]
fn a_file_with_no_library_keeps_the_sparse_prelude() {
    let divisor = "#ifdef __FAIAL_SPARSE_PRELUDE\n#define D 1\n#else\n#define D 2\n#endif";
    assert_eq!(verdict(divisor, "min(t, 64) / D"), Verdict::Proved);
    assert_eq!(verdict(&format!("#include <stddef.h>\n{divisor}"), "t / D"), Verdict::True);
}

#[test]
fn a_vector_that_no_text_names_gets_its_arithmetic_too() {
    assert_eq!(verdict("", "(threadIdx + threadIdx).x"), Verdict::Proved);
    assert_eq!(verdict("", "(threadIdx - threadIdx).x"), Verdict::True);
    assert_eq!(verdict("", "(make_int2(t, 0) * 2).x + (blockDim * gridDim).y"), Verdict::Proved);
}

fn instances(grid: &str) -> Vec<verifier::KernelReport> {
    let source = format!(
        "template <int N> __global__ void k(int *a) {{ a[threadIdx.x % N] = threadIdx.x; }}
         void host(int *a, int n) {{ k<64><<<1, 64>>>(a); k<32><<<{grid}, 64>>>(a); }}"
    );
    verifier::check_source("k.cu", &source, &crate::options(64, 1)).unwrap().files.remove(0).kernels
}

#[test]
fn a_launch_that_needs_the_full_prelude_keeps_its_instance() {
    let mut verdicts: Vec<Verdict> = instances("std::min(n, 1)").iter().map(|it| it.verdict()).collect();
    verdicts.sort();
    assert_eq!(verdicts, [Verdict::True, Verdict::Proved]);
}

#[test]
fn a_launch_that_does_not_compile_is_named_beside_the_other_instances() {
    let sentence = "the use at k.cu:2, which was not followed, needs no further instance".to_owned();
    assert!(instances("std::nosuch(n, 1)")[0].assumptions.contains(&sentence));
    assert!(!instances("1")[0].assumptions.contains(&sentence));
}
