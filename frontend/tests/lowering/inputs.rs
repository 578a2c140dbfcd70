//! Files, encodings, options, and what is wrong with them.

use frontend::{Error, Options};
use std::fs;

const KERNEL: &str = "__global__ void k(int *a) { *a = 1; }";

#[test]
fn byte_order_marks_crlf_and_latin_1() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("old.cu");
    fs::write(&path, b"\xef\xbb\xbf// Andr\xe9\r\n#define ONE \\\r\n 1\r\n__global__ void k(char *a) { *a = \"\xe9\"[0] + ONE; }\r\n").unwrap();
    let program = frontend::parse(&path, &Options::default()).unwrap();
    assert_eq!((program.kernels[0].span.line, crate::gaps(&program)), (4, vec![]));
}

#[test]
fn options_reach_the_preprocessor_and_headers_hold_kernels() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernel.cuh"), "__global__ void k(int *a) { *a = A + B + __CUDA_ARCH__; }").unwrap();
    fs::write(folder.path().join("first.h"), "#define B 20").unwrap();
    let options = Options {
        defines: vec!["A=3".into()],
        include_dirs: vec![folder.path().into()],
        includes: vec!["first.h".into()],
        std: Some("c++14".into()),
        arch: Some("sm_120a".into()),
        instantiate: Vec::new(),
        ..Options::default()
    };
    let program = frontend::parse_source("main.cu", "#include <kernel.cuh>", &options).unwrap();
    assert!(program.to_string().contains("store a, 1223"), "{program}");
    assert_eq!(program.files[0], "main.cu");
    assert!(program.files[program.kernels[0].span.file.0 as usize].ends_with("kernel.cuh"));
}

#[test]
fn concepts_select_the_newer_standard_unless_one_is_given() {
    let source = "template <class T> concept Any = true; __device__ void f(Any auto) {} __global__ void k() { f(1); }";
    assert!(crate::lower(source).kernels[0].body.is_ok());
    let older = Options { std: Some("c++17".into()), ..Options::default() };
    assert!(frontend::parse_source("a.cu", source, &older).unwrap().kernels[0].body.is_err());
}

#[test]
fn bad_files_and_options_are_errors() {
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("absent.cu")] {
        assert!(matches!(frontend::parse(path, &Options::default()), Err(Error::Unreadable { .. })));
    }
    assert!(matches!(frontend::parse_source("a.cu", "\x7fELF\0", &Options::default()), Err(Error::Binary { .. })));
    let wrong = [
        Options { std: Some("c99".into()), ..Options::default() },
        Options { arch: Some("volta".into()), ..Options::default() },
        Options { defines: vec!["1=2".into()], ..Options::default() },
        Options { defines: vec!["F(=2".into()], ..Options::default() },
        Options { includes: vec!["absent.h".into()], ..Options::default() },
    ];
    for options in wrong {
        assert!(
            matches!(frontend::parse_source("a.cu", KERNEL, &options), Err(Error::BadOption { .. })),
            "{options:?}"
        );
    }
}

#[test]
fn many_threads_parse_at_once() {
    let threads: Vec<_> = (0..4).map(|_| std::thread::spawn(|| crate::lower(KERNEL).to_string())).collect();
    for thread in threads {
        assert!(thread.join().unwrap().contains("store a, 1"));
    }
    assert!(frontend::library().unwrap().version.contains("clang version"));
}

#[test]
fn the_compiler_is_nvcc() {
    assert_eq!(crate::lower(&format!("#ifdef __NVCC__\n{KERNEL}\n#endif")).kernels.len(), 1);
}

#[test]
fn a_launch_in_a_header_for_the_host_is_lost() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.cu");
    let launch = "void run() { k<<<1, 1>>>(0); }";
    fs::write(&path, format!("{KERNEL}\n#ifndef __CUDA_ARCH__\n#include \"host.h\"\n#endif\n{launch}")).unwrap();
    for (header, losses) in [("void log();", 0), ("void wide() { k<<<1, 64>>>(0); }", 1)] {
        fs::write(folder.path().join("host.h"), header).unwrap();
        assert_eq!(frontend::parse(&path, &Options::default()).unwrap().host.targets[0].lost.len(), losses);
    }
}
