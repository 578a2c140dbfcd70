//! Errors break the kernels that they may have changed, and no others.

use crate::lower;
use jaminan::GapKind;

/// Each kernel's name, with a `!` if it is broken.
fn state(source: &str) -> String {
    let mark = |kernel: &jaminan::Kernel| format!("{}{}", kernel.name, if kernel.body.is_ok() { "" } else { "!" });
    lower(source).kernels.iter().map(mark).collect::<Vec<_>>().join(" ")
}

#[test]
fn an_error_breaks_the_kernels_that_depend_on_it() {
    let cases = [
        ("", "a[missing] = 1;"),
        ("__device__ void f(int *a) { a[missing] = 1; }", "f(a);"),
        ("__device__ Missing f(int *a) { return *a = 1; }", "f(a);"),
        ("__device__ void f(long) {} __device__ void f(Missing) {}", "f(*a);"),
        ("struct S { char c; }; struct S { int c; };", "((S *)a)[1].c = 1;"),
        ("typedef Missing T;", "T x = 1; a[x] = 1;"),
        ("enum { A = missing, B };", "a[B] = 1;"),
        ("const int N = 4 MORE;", "a[N] = 1;"),
        ("struct S { char c; } ALIGNED(16);", "((S *)a)[1].c = 1;"),
        ("", "\n#include \"absent.inc\"\n"),
        ("struct S : Missing { int x; };", "((S *)a)->x = 1;"),
        ("const int N = missing;\n#define SIZE N\n", "a[SIZE] = 1;"),
        ("template <class T> __device__ void f(T t) { t.x = 1; }", "f(a);"),
        (
            "template <class T> __device__ void f(T) {} template <> __device__ void f<Missing>(int *a) { *a = 1; }",
            "f(a);",
        ),
        ("__device__ Missing do_it(int *a);\n#define CALL(x) do_##x\n", "CALL(it)(a);"),
        ("struct G { __device__ ~G() { missing(); } };", "G g;"),
        ("template <class T> struct G { __device__ ~G() { T::missing(); } };", "G<int> g;"),
        ("struct S { __device__ Missing f(int *a); };", "S().f(a);"),
    ];
    for (declarations, code) in cases {
        let source = format!(
            "{declarations} __global__ void k(int *a) {{ {code} }} __global__ void other(int *a) {{ *a = 1; }}"
        );
        assert_eq!(state(&source), "k! other", "{source}");
    }
}

#[test]
fn a_brace_too_few_or_too_many_breaks_its_kernel() {
    let first = "__global__ void other(int *a) { *a = 1; }";
    for rest in ["", "int", "a[0] = ", "/* a[0] = 2; }", "if (*a) { a[0] = 2; }", "} __syncthreads(); }"] {
        assert_eq!(state(&format!("{first} __global__ void k(int *a) {{ a[1] = 1; {rest}")), "other k!", "{rest}");
    }
    let template = "template <class T> __global__ void k(T *a); void host(int *a) { k<<<1, 1>>>(a); }
        template <class T> __global__ void k(T *a) { a[1] = 1; } __syncthreads(); }";
    assert_eq!(state(template), "k!");
}

#[test]
fn a_directive_that_is_lost_breaks_every_kernel() {
    let after = |line: &str| {
        state(&format!("{line}\n#ifndef D\n#define D 1\n#endif\n__global__ void k(int *a) {{ a[D] = 1; }}"))
    };
    for line in
        ["#if VERSION(1, 2)\n#define D 2\n#endif", "#if 1 +\n#define D 2\n#endif", "#defin D 2", "#include \"d.h"]
    {
        assert_eq!(after(line), "k!", "{line}");
    }
    for line in ["#error another system", "#define E 1\nMissing other;"] {
        assert_eq!(after(line), "k", "{line}");
    }
}

#[test]
fn text_included_into_a_kernel_is_part_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let body = folder.path().join("body.inc");
    let source = format!("__device__ Missing f(int *); __global__ void k(int *a) {{\n#include {body:?}\n}}");
    for (text, expected) in [("a[0] = 1;", "k"), ("a[missing] = 1;", "k!"), ("f(a);", "k!")] {
        std::fs::write(&body, text).unwrap();
        assert_eq!(state(&source), expected, "{text}");
    }
}

#[test]
fn a_broken_device_operator_breaks_every_kernel() {
    let kernel = "__global__ void k(int *a) { *a = 1; }";
    assert_eq!(state(&format!("struct S {{}}; __device__ Missing operator+(S, S); {kernel}")), "k!");
    assert_eq!(state(&format!("struct S {{}}; Missing operator+(S, S); {kernel}")), "k");
}

#[test]
fn broken_host_code_and_unused_methods_do_no_harm() {
    let program = lower(
        "#include <absent.h>
         struct S { int x; void host() { missing(); } };
         __global__ void k(S *s) { s->x = 1; }
         __global__ void uses(int *a) { *a = ABSENT; }
         int main() { absent_t handle; absent(handle); }",
    );
    assert_eq!(program.missing_headers, ["absent.h"]);
    assert!(program.kernels[0].body.is_ok());
    let gap = program.kernels[1].body.clone().unwrap_err();
    assert_eq!(
        (gap.kind, gap.span.line, &*gap.detail),
        (GapKind::MissingHeader, 4, "use of undeclared identifier 'ABSENT'")
    );
}

#[test]
fn only_a_shared_local_may_also_be_marked_device() {
    assert_eq!(state("__global__ void k() { __device__ __shared__ int s[2]; s[0] = 1; }"), "k");
    assert_eq!(state("__global__ void k() { __device__ int s[2]; s[0] = 1; }"), "k!");
}

#[test]
fn lost_kernels_are_listed() {
    assert_eq!(
        state("__global__ void a() {} __global__ void UNKNOWN(1) b(int *p) {} __global__ void c() {}"),
        "a b! c"
    );
    assert_eq!(state("void open() { if (1) {\n}\n__global__ void b() {}"), "b!");
    assert_eq!(state("#define KERNEL __global__ void\nvoid open() {\nKERNEL b() {}"), "b!");
    assert_eq!(state("#if 0\n__global__ void off() {}\n#endif\n// __global__ void c() {}\n__global__ void d();"), "");
}

#[test]
fn a_files_own_declarations_replace_the_built_in_ones() {
    let cases = [
        "typedef unsigned int size_t; __global__ void k(int *a, size_t n) { static_assert(sizeof n == 4); a[n] = 1; }",
        "struct float2 { int own; }; __global__ void k(float2 *a) { a->own = threadIdx.x; }",
        "__device__ int min(int a, int b) { return a; } __global__ void k(int *a) { *a = min(1, 2); }",
    ];
    for source in cases {
        assert_eq!(state(source), "k", "{source}");
    }
}
