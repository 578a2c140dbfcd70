use crate::{check, error, expect, options, sizes, twins};
use verifier::{Check, Code, GapKind, Options, Verdict};

const FILL: &str =
    "__global__ void k(float *out, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) out[i] = 0; }";

/// The fault is certain, replayed, and at this element.
#[track_caller]
fn strays(source: &str, change: [&str; 2], element: &str) {
    let report = twins(source, &options(Check::Bounds), change, Verdict::True);
    let alarm = &report.alarms[0];
    assert_eq!((alarm.witness.element.as_deref(), alarm.replayed), (Some(element), true));
    assert_eq!(report.unsized_arrays, [""; 0]);
}

#[test]
fn local_arrays() {
    strays("__global__ void k(int n) { int a[4]; if (n >= 0 && n < @) a[n] = 1; }", ["4", "5"], "a[4]");
    strays(
        "struct S { int v[2]; }; __device__ int g; __global__ void k(S s) { g = s.v[threadIdx.x % @]; }",
        ["2", "3"],
        "s",
    );
}

#[test]
fn a_pointer_into_the_middle_of_an_allocation() {
    let source = "__global__ void k(int *p) { p[(int)threadIdx.x - @] = 0; }
        void host() { int *p; cudaMalloc(&p, 40); k<<<1, 8>>>(p + 2); }";
    strays(source, ["2", "3"], "p[-3]");
}

#[test]
fn buffers_that_host_code_chooses_between() {
    let host =
        "void host(bool b) { float *p, *q; cudaMalloc(&p, 256); cudaMalloc(&q, @); k<<<1, 64>>>(b ? p : q, 64); }";
    strays(&format!("{FILL} {host}"), ["256", "252"], "out[63]");
}

#[test]
fn an_allocation_of_an_earlier_iteration_has_no_known_size() {
    let host = "void host(int rounds) { float *p; cudaMalloc(&p, 4);
        for (int i = 1; i < rounds; ++i) { float *q; cudaMalloc(&q, i * 4); k<<<1, 64>>>(p, i); p = q; } }";
    assert_eq!(check(&format!("{FILL} {host}"), &options(Check::Bounds)).unsized_arrays, ["out"]);
}

#[test]
fn dynamic_shared_memory_from_the_site() {
    let source = "__global__ void k() { extern __shared__ double s[]; s[threadIdx.x] = 0; }
        void host() { k<<<1, 2, 2 * sizeof(@)>>>(); }";
    strays(source, ["double", "float"], "s[1]");
}

#[test]
fn tensors() {
    let host =
        "void host(at::Tensor x) { auto t = at::empty({2, @}, x.options()); k<<<1, 64>>>(t.data_ptr<float>(), 7); }";
    let source = format!("#include <torch/extension.h>\n{FILL} {host}");
    strays(&source, ["4", "3"], "out[6]");
    let resized = source.replace('@', "3").replace("k<<<", "t.resize_({7}); k<<<");
    assert_eq!(expect(&resized, &options(Check::Bounds), Verdict::Proved).unsized_arrays, ["out"]);
}

#[test]
fn vectors_are_aligned() {
    let source =
        "__global__ void k(const float *x, float4 *y) { y[threadIdx.x] = *(const float4 *)(x + @ * threadIdx.x); }";
    let report = twins(source, &options(Check::Bounds), ["4", "2"], Verdict::True);
    assert_eq!((report.alarms[0].code, report.alarms[0].replayed), (Code::Misaligned, true));
    let tested = "__global__ void k(const float *x, float4 *y, int n) { if ((size_t)(x + n) % 16 == 0) *y = *(const float4 *)(x + n); }";
    expect(tested, &options(Check::Bounds), Verdict::Proved);
}

#[test]
fn wide_instructions_need_aligned_addresses() {
    for access in [
        "__pipeline_memcpy_async(row, in, 16);",
        r#"asm("cp.async.cg.shared.global [%0], [%1], 16;" :: "l"(row), "l"(in));"#,
        r#"asm("st.v2.f32 [%0], {%1, %1};" :: "l"(row), "f"(0.f));"#,
    ] {
        let source = format!(
            "#include <cuda_pipeline.h>
            __global__ void k(const float *in) {{ __shared__ float s[32][@]; float *row = s[threadIdx.x % 32]; {access} }}"
        );
        let report = twins(&source, &options(Check::Bounds), ["36", "33"], Verdict::True);
        assert_eq!((report.alarms[0].code, report.alarms[0].replayed), (Code::Misaligned, true));
    }
}

#[test]
fn unsized_pointers_are_listed_with_what_they_need() {
    let source = "__global__ void k(const float *in, const int *map, float *out, float *far, int rows, int cols) {
        int c = blockIdx.x * 16 + threadIdx.x, r = blockIdx.y;
        if (r < rows && c < cols) { out[r * cols + c] = in[c] + in[c + 1]; far[map[r]] = 0; } }";
    let report = expect(source, &Options { infer_preconditions: true, ..options(Check::Bounds) }, Verdict::Proved);
    assert_eq!(report.unsized_arrays, ["in", "map", "out", "far"]);
    let needs: Vec<String> = report.needs.iter().map(|(name, count)| format!("{name}: {count}")).collect();
    assert_eq!(needs, ["in: cols + 1", "map: rows", "out: rows * cols"]);
}

#[test]
fn sizes_can_be_required() {
    let strict = Options { require_sizes: true, ..options(Check::Bounds) };
    assert_eq!(expect(FILL, &strict, Verdict::Unknown).gaps[0].kind, GapKind::Unsized);
    expect(FILL, &Options { sizes: sizes(&["out=n"]), ..strict }, Verdict::Proved);
}

#[test]
fn a_size_that_applies_to_nothing_is_an_error() {
    let with = |size| error(FILL, &Options { sizes: sizes(&[size]), ..options(Check::Bounds) });
    assert!(with("ouy=n").ends_with("did you mean `out`?"));
    assert!(with("out=count").contains("`count`, which is not a scalar parameter"));
    assert!(with("out=0.5").ends_with("a count must be an integer"));
}

#[test]
fn a_size_excludes_no_launch_from_the_other_checks() {
    let source =
        "__global__ void k(int *p, int n) { __shared__ int s[1]; if (n < 0) s[0] = threadIdx.x; else if (n) p[0] = 0; }
        void host(int n) { int *p = 0; if (n > 0) cudaMalloc(&p, n * sizeof(int)); k<<<1, 2>>>(p, n); }";
    let report = check(source, &Options { checks: vec![Check::Race, Check::Bounds], ..options(Check::Race) });
    assert_eq!(Vec::from_iter(report.verdicts.into_values()), [Verdict::True, Verdict::Proved]);
}

#[test]
fn a_pointer_that_the_host_has_moved_is_not_taken_as_aligned() {
    let source = "__global__ void k(float *a, float4 *y) { *y = *(float4 *)(a + 3); } void host(float *p, float4 *y) { k<<<1, 1>>>(p + @, y); }";
    twins(source, &options(Check::Bounds), ["1", "8"], Verdict::True);
}

#[test]
fn no_need_is_given_beside_an_untraced_pointer() {
    let source = "__global__ void k(int *a, int n) { __shared__ int *kept; kept = a + 4; __syncthreads();
        if ((int)threadIdx.x < n) a[threadIdx.x] = kept[threadIdx.x]; }";
    assert!(check(source, &Options { infer_preconditions: true, ..options(Check::Bounds) }).needs.is_empty());
}
