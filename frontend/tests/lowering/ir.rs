//! The form of the IR, which the later passes rely on; and the gaps.

use crate::{gaps, lower, statements};
use jaminan::{GapKind, Shape, Space, StmtKind, Type};

/// The printed body of `k`, on one line.
fn body(declarations: &str, code: &str) -> String {
    let printed = lower(&format!("{declarations}\n__global__ void k(int *a, int n) {{ {code} }}")).to_string();
    let lines = printed.lines().skip_while(|line| !line.starts_with("fn k(")).skip(1).take_while(|line| *line != "}");
    lines.map(str::trim).collect::<Vec<_>>().join("; ")
}

#[test]
fn a_loop_has_its_test_first_and_no_unused_block() {
    assert_eq!(
        body("", "for (int i = 0; a[0], i < n; i++) a[i] += 1;"),
        "i: i32 = 0; block '0 {; loop {; if not((i < n)) {; exit '0; }; %3: i32 = load a[i * 4]; \
         store a[i * 4], (%3 + 1); i: i32 = (i + 1); }; }"
    );
}

#[test]
fn an_assumption_is_one_statement() {
    assert_eq!(
        body("", "__requires(n > 0 && (n % 2 == 0 || n == 1));"),
        "requires ((0 < n) & (((n % 2) == 0) | (n == 1)))"
    );
    assert_eq!(body("", "assert(n);"), "assume bool(n)");
    let library = "extern \"C\" __device__ void __assert_fail(const char *, const char *, unsigned, const char *);";
    assert_eq!(body(library, "n > 1 ? void(0) : __assert_fail(\"\", \"\", 1, __func__);"), "assume (1 < n)");
    assert_eq!(body("", "__requires(__other_int(n) == n);"), "dropped assumption");
}

#[test]
fn only_a_variable_with_no_initialiser_is_a_havoc() {
    assert_eq!(body("const int N = 4;", "int x, y = N;"), "x: i32 = uninitialized; y: i32 = 4");
}

#[test]
fn an_undefined_function_of_scalars_is_a_havoc() {
    assert_eq!(body("__device__ int f(int);", "n = f(n);"), "n: i32 = undefined f");
}

#[test]
fn an_access_has_the_span_of_its_lvalue() {
    let source = "#define AT(p, i) p[i]\n#define SAME(e) e\nstruct P { int x, y; };
__global__ void k(int *a, P *p) { a[1] = p->y + AT(a, 2) + SAME(a[3]); p[0] = p[1]; }";
    let line = source.lines().last().unwrap();
    let program = lower(source);
    let accesses = statements(&program).into_iter().filter(|statement| !matches!(statement.kind, StmtKind::Declare(_)));
    let texts: Vec<&str> =
        accesses.map(|access| &line[access.span.column as usize - 1..][..access.span.length as usize]).collect();
    assert_eq!(texts, ["p->y", "AT(a, 2)", "a[3]", "a[1]", "p[1]", "p[0]"]);
}

#[test]
fn globals_have_their_spaces() {
    let program = lower(
        "__constant__ int c[2]; __device__ const int d[1] = {3};
         __global__ void k(int n) { __shared__ int s[4]; extern __shared__ int e[]; s[n] = c[n] + d[n] + e[n]; }",
    );
    let globals = program.globals.iter();
    let found: Vec<_> =
        globals.map(|it| (&*it.name, it.space, it.dynamic, it.read_only, it.initial.is_some())).collect();
    let expected = [
        ("c", Space::Constant, false, false, true),
        ("d", Space::Global, false, true, true),
        ("e", Space::Shared, true, false, false),
        ("s", Space::Shared, false, false, false),
    ];
    assert_eq!(found, expected);
}

#[test]
fn an_enumeration_has_a_range_unless_its_type_is_fixed() {
    let program =
        lower("enum A { X, Y = 5 }; enum B : int { Z }; enum C { W = -3 }; __global__ void k(A a, B b, C) {}");
    let params: Vec<_> = program.kernels[0].params.iter().map(|param| (&*param.name, (*param.shape).clone())).collect();
    let (a, c) = (Shape::Enum { ty: Type::U32, low: 0, high: 7 }, Shape::Enum { ty: Type::I32, low: -4, high: 3 });
    assert_eq!(params, [("a", a), ("b", Shape::Scalar(Type::I32)), ("_2", c)]);
}

#[test]
fn what_is_not_modelled_is_a_gap_and_the_rest_remains() {
    use GapKind::*;
    let cases = [
        ("", "again: if (n--) goto again;", Unsupported),
        ("", "goto in; while (n) { in: n--; }", Unsupported),
        ("", "switch (n) { case 0: do { case 1: n--; } while (n); }", Unsupported),
        ("", "switch (a[1] = 0; n) { default: ; }", Unsupported),
        ("", "int *p = new int;", Unsupported),
        ("", "asm volatile(\"mystery %0;\" : \"=r\"(n));", Assembly),
        ("", "void (*f)(int *) = [](int *p) { *p = 1; }; f(a);", Unsupported),
        ("__device__ void f(int *);", "f(a);", UnknownCallee),
        ("struct P { int *p; }; __device__ void f(P);", "f({a});", UnknownCallee),
        ("struct V { virtual __device__ void f() {} };", "((V *)a)->f();", Unsupported),
        (
            "struct R { int *p; }; __device__ int *begin(R r) { return r.p; } __device__ int *end(R r) { return r.p; }",
            "for (int x : R{a}) {}",
            Unsupported,
        ),
        ("struct B { __device__ B(int *p) { *p = 1; } }; struct I : B { using B::B; };", "I i(a);", Unsupported),
        ("struct S { int x; };", "int S::*m = &S::x; ((S *)a)->*m = 1;", Unsupported),
        ("struct C { __device__ operator int() { __syncthreads(); return 1; } };", "C c; int v[1] = {c};", Unsupported),
        (
            "struct G { __device__ ~G() { __syncthreads(); } }; template <class T> struct W : T {};",
            "W<G> w;",
            Unsupported,
        ),
    ];
    for (declarations, code, kind) in cases {
        let program = lower(&format!(
            "{declarations} __global__ void k(int *a, int n) {{ {{ {code} }} __syncwarp(); a[7] = 9; }}"
        ));
        assert_eq!(gaps(&program).first().map(|gap| gap.kind), Some(kind), "{code}\n{program}");
        assert!(program.to_string().contains("[28], 9"), "{code}\n{program}");
    }
}

#[test]
fn recursion_ends_and_deep_nesting_is_a_limit() {
    let recursive = lower("__device__ int f(int n) { return n ? f(n - 1) : 0; } __global__ void k(int n) { f(n); }");
    assert_eq!((recursive.functions.len(), gaps(&recursive)), (2, vec![]));
    let deep = lower(&format!("__global__ void k(int n) {{ n = n{}; }}", " + n".repeat(3000)));
    assert_eq!(gaps(&deep)[0].kind, GapKind::TooLarge);
}
