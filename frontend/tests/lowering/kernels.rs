//! Which kernels a file has, and what is known of their launches.

use crate::lower;
use frontend::{Error, Options};
use jaminan::{GapKind, LaunchBounds, LaunchTarget, Program};

fn titles(program: &Program) -> Vec<&str> {
    program.kernels.iter().map(|kernel| kernel.title()).collect()
}

fn launch_lines(source: &str) -> Vec<Vec<u32>> {
    let lines = |target: &LaunchTarget| {
        target.named_at.iter().chain(target.lost.iter().map(|gap| &gap.span)).map(|span| span.line).collect()
    };
    lower(source).host.targets.iter().map(lines).collect()
}

fn instantiate(source: &str, instance: &str) -> Result<Program, Error> {
    frontend::parse_source("test.cu", source, &Options { instantiate: vec![instance.into()], ..Options::default() })
}

#[test]
fn each_instance_is_a_kernel() {
    let program = lower(
        "namespace ns { template <class T, bool B> __global__ void k(T *a) { *a = B; } }
         template __global__ void ns::k<char, false>(char *);
         template <int N> __global__ void unused(int *a) {}
         template <> __global__ void ns::k<long, true>(long *a) {}
         template <class T> void host(T *a) { ns::k<T, true><<<1, 1>>>(a); }
         template void host(float *);
         __global__ void declared(int *);
         extern \"C\" __global__ void plain() {}
         auto *named = ns::k<int, true>;",
    );
    assert_eq!(
        titles(&program),
        ["k<int, true>", "k<float, true>", "k<char, false>", "unused", "k<long, true>", "plain"]
    );
    assert_eq!(program.kernels[0].qualified_name, "ns::k");
    let gaps: Vec<_> = program.kernels.iter().map(|kernel| kernel.body.as_ref().err().map(|gap| gap.kind)).collect();
    assert_eq!(gaps, [None, None, None, Some(GapKind::Uninstantiated), None, None]);
}

#[test]
fn instances_on_request() {
    let source =
        "namespace ns { struct S { int x; }; template <class T, int N> static __global__ void k(T *a) { a->x = N; } }";
    let program = instantiate(source, "k<S, 4>").unwrap();
    assert_eq!(titles(&program), ["k<ns::S, 4>"]);
    assert!(program.kernels[0].body.is_ok() && program.host.targets[0].lost.is_empty());
    assert_eq!(titles(&instantiate(source, "other<int>").unwrap()), ["k"]);
    for wrong in ["ns::k<int, 4>", "k<Missing, 4>", "k<4>"] {
        assert!(matches!(instantiate(source, wrong), Err(Error::Instantiate { .. })), "{wrong}");
    }
    assert!(matches!(instantiate(source, "k<S, 4>; int x<1>"), Err(Error::BadOption { .. })));
}

#[test]
fn a_host_lambda_is_a_parameter_with_named_fields() {
    let program = lower(
        "template <class F> __global__ void each(F f) { f(threadIdx.x); }
         void host(float *out, int n) { each<<<1, 1>>>([=] __device__(int i) { out[i] = n; }); }",
    );
    let param = &program.kernels[0].params[0];
    let paths: Vec<String> = param.shape.leaves(&param.name, 9).into_iter().map(|leaf| leaf.path).collect();
    assert_eq!((paths, crate::gaps(&program)), (vec!["f.out".into(), "f.n".into()], vec![]));
}

#[test]
fn launch_sites_include_those_that_clang_loses() {
    let kernels = "__global__ void k(int) {} __global__ void never() {}\n";
    let cases = [
        "void f() {\nk<<<1, 1>>>(0); }",
        "template <int N> void f() {\nk<<<N, 1>>>(0); } void g() { f<1>(); f<2>(); }",
        "void f() {\nk<<<missing, 1>>>(0); }",
        "Missing size(); void f() {\nk<<<size(), 1>>>(0); }",
        "#define GO k<<<missing, 1>>>(0)\nvoid f() { GO; }",
        "#ifndef __CUDA_ARCH__\nvoid f() { k<<<1, 1>>>(0); }\n#endif",
    ];
    for host in cases {
        assert_eq!(launch_lines(&format!("{kernels}{host}")), [vec![3], vec![]], "{host}");
    }
    assert_eq!(launch_lines(&format!("{kernels}#if 0\nvoid f() {{ k<<<1, 1>>>(0); }}\n#endif")), [[0u32; 0]; 2]);
}

#[test]
fn launch_bounds() {
    let program = lower(
        "#define WARPS (2 + 2)
         #define BOUNDED __launch_bounds__(1 << 6, 2)
         constexpr int threads = 96; constexpr int f() { return 1; }
         __global__ void a() {}
         __global__ void __launch_bounds__(WARPS * 32) b() {}
         BOUNDED __global__ void c() {}
         __global__ void __launch_bounds__(threads) d() {}
         __global__ void __launch_bounds__(f()) e() {}
         template <class T, int N> __global__ void __launch_bounds__(N * WARPS) t() {} auto *p = t<int, 8>;",
    );
    use LaunchBounds::*;
    let bounds: Vec<_> = program.kernels.iter().map(|kernel| kernel.launch_bounds).collect();
    assert_eq!(bounds, [Absent, AtMost(128), AtMost(64), AtMost(96), Unevaluated, AtMost(32)]);
}

#[test]
fn a_launch_bound_with_two_meanings_is_not_evaluated() {
    let kernel = "template <class T> __global__ void __launch_bounds__(N) k() {} auto *p = k<int>;";
    for source in [
        format!("const int N = 32; namespace inner {{ enum {{ N = 256 }}; {kernel} }}"),
        format!("#define N 32\n#undef N\nconst int N = 256; {kernel}"),
    ] {
        assert_eq!(lower(&source).kernels[0].launch_bounds, LaunchBounds::Unevaluated);
    }
}
