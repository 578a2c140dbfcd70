use crate::{assert_twins, check, source};
use verifier::{Options, Verdict};

const ROWS: &str = "out[blockIdx.x * n + t]++;";

#[track_caller]
fn twins(body: &str, host: &str, safe: &str, faulty: &str, expected: Verdict) {
    assert_twins(&source(body, host), &Options::default(), safe, faulty, expected);
}

#[test]
fn callers_pass_their_values_down() {
    let host = "static void go(int *p, int w) { k<<<4, 64>>>(p, 0, w, 0); } int main() { int *p; cudaMalloc(&p, 4096); go(p, @); }";
    twins(ROWS, host, "64", "63", Verdict::True);
    let report = check(&source(ROWS, &host.replace('@', "768")), &Options::default());
    assert!(report.assumptions.iter().any(|line| line.contains("only for the constants") && line.contains("n = 768")));
}

#[test]
fn a_guard_on_the_way_holds_at_the_launch() {
    twins(ROWS, "void run(int *p, int w) { if (w < @) return; k<<<4, 64>>>(p, 0, w, 0); }", "64", "63", Verdict::True);
}

#[test]
fn each_iteration_of_a_host_loop_is_a_launch() {
    let host = "void run(int *p, int m) { for (int w = @; w < m; w += 7) k<<<4, 64>>>(p, 0, w, 0); }";
    twins(ROWS, host, "64", "63", Verdict::True);
}

#[test]
fn a_value_that_is_not_modelled_keeps_its_relations_and_is_inexact() {
    twins(
        ROWS,
        "int width(); void run(int *p) { int w = width(); k<<<4, w>>>(p, 0, @, 0); }",
        "w",
        "width()",
        Verdict::Potential,
    );
}

#[test]
fn a_call_that_is_not_followed_may_change_what_it_is_handed() {
    let host = "void read(int *); void run(int *p) { int w = 64, other; read(&@); k<<<4, 64>>>(p, 0, w, 0); }";
    twins(ROWS, host, "other", "w", Verdict::Potential);
}

#[test]
fn pointers_into_one_buffer_keep_their_distance() {
    twins("out[t] = in[t];", "void run(int *p) { k<<<1, 64>>>(p, p + @, 0, 0); }", "64", "63", Verdict::True);
}

#[test]
fn swapped_buffers_stay_apart() {
    let host = "void run(int *a, int *b, int m) { for (int i = 0; i < m; i++) { k<<<1, 64>>>(a, b, 0, 0); int *c = a; a = b; b = @; } }";
    twins("out[t] = in[t + 1];", host, "c", "a", Verdict::True);
}

#[test]
fn a_shape_that_is_only_handed_on_leaves_unmentioned_axes_at_one() {
    twins(
        "out[t]++;",
        "void run(int *p, dim3 block, int h) { k<<<1, @>>>(p, 0, 0, 0); }",
        "block",
        "dim3(32, h)",
        Verdict::True,
    );
}

#[test]
fn a_setting_overrides_the_site() {
    let source = source(ROWS, "void run(int *p) { k<<<4, 64>>>(p, 0, 64, 0); }");
    let options = Options { params: vec![verifier::Condition::parse_setting("n=8").unwrap()], ..Options::default() };
    assert_eq!(check(&source, &options).verdict(), Verdict::True);
}

#[test]
fn host_code_too_large_to_run_whole_is_run_in_parts() {
    let doubled =
        |level: u32| format!("static void f{level}(int *p, int w) {{ f{0}(p, w + 1); f{0}(p, 2 * w); }}\n", level - 1);
    let callers: String = (1..=15).map(doubled).collect();
    let host = format!(
        "static void f0(int *p, int w) {{ k<<<4, 64>>>(p, 0, @, 0); }}\n{callers} void run(int *p, int w) {{ f15(p, w); }}"
    );
    twins(ROWS, &host, "64", "63", Verdict::True);
}

#[test]
fn a_float_parameter_can_be_fixed() {
    let source = "__global__ void k(int *out, float step) { out[threadIdx.x * (int)step]++; }";
    let verdict = |setting| {
        let params = vec![verifier::Condition::parse_setting(setting).unwrap()];
        check(source, &Options { params, ..Options::default() }).verdict()
    };
    assert_eq!([verdict("step=1.5"), verdict("step=0.5")], [Verdict::Proved, Verdict::True]);
}

#[test]
fn selecting_and_instantiating_a_template_leaves_its_other_instances_out() {
    let source = "template <unsigned N> __global__ void k(int *out) { out[threadIdx.x * N]++; } void run(int *p) { k<0><<<1, 32>>>(p); }";
    let mut options = Options { kernels: vec!["k".into()], ..Options::default() };
    assert_eq!(check(source, &options).verdict(), Verdict::True);
    options.frontend.instantiate.push("k<1>".into());
    assert_eq!(check(source, &options).verdict(), Verdict::Proved);
}

const SHIFT: &str = "out[t] = in[t + 1];";
const BUFFERS: &str = "int *g, *h; void run(unsigned m) { int *a, *b; cudaMalloc(&a, 999); cudaMalloc(&b, 999);";

#[test]
fn buffers_that_alternate_never_alias() {
    let host = format!(
        "{BUFFERS} int *v[2] = {{a, b}}; for (int i = 0; i < m; i++) k<<<1, 64>>>(v[i % 2], v[(i + @) % 2], 0, 0); }}"
    );
    twins(SHIFT, &host, "1", "2", Verdict::True);
}

#[test]
fn a_pointer_is_recognised_after_it_has_been_through_memory() {
    twins(SHIFT, &format!("{BUFFERS} g = @; k<<<1, 64>>>(a, g, 0, 0); }}"), "b", "a", Verdict::Potential);
    twins(
        SHIFT,
        &format!("{BUFFERS} int *old = g; h = b; k<<<1, 64>>>(old, @, 0, 0); }}"),
        "h",
        "g",
        Verdict::Potential,
    );
}

#[test]
fn a_launch_that_no_call_reaches_is_skipped() {
    let host = "static void go(int *p, int m) { if (m < 4) k<<<4, 64>>>(p, 0, 1, 0); else k<<<4, 64>>>(p, 0, 64, 0); }
        void run(int *p, int m) { if (m >= @) go(p, m); }";
    twins(ROWS, host, "8", "3", Verdict::True);
}

#[test]
fn a_pointer_is_null_only_where_the_host_makes_it_so() {
    twins(
        "out[u && !in ? 0 : t]++;",
        &format!("{BUFFERS} k<<<1, 64>>>(a, m ? b : nullptr, 0, @); }}"),
        "m",
        "1",
        Verdict::True,
    );
}

#[test]
fn too_many_choices_of_buffers_lose_the_launch() {
    let source = "__global__ void k(int *u, int *w, int *y, int *z) { z[threadIdx.x] = y[threadIdx.x + 1]; }
        void run(int *a, int *b, int *c, unsigned i, unsigned j, bool f, bool g) {
          int *v[3] = {a, b, c}; k<<<1, 64>>>(v[i % 3], v[j % 3], f ? a : c, g ? b : c); }";
    assert_eq!(check(source, &Options::default()).verdict(), Verdict::Unknown);
}

#[test]
fn a_kernel_may_change_what_the_host_has_tested() {
    let host = "__global__ void z(int *m) { *m = 0; } void run(int *p, int *m) { if (*m < 64) return; @ k<<<4, 64>>>(p, 0, *m, 0); }";
    twins(ROWS, host, "", "z<<<1, 1>>>(m);", Verdict::Potential);
}

#[test]
fn a_witness_does_not_make_the_host_divide_by_zero() {
    let host = "void run(int *p, int rows, int heads) { k<<<1, 64>>>(p, p + 64, heads, rows / heads); }";
    let report = crate::check(&crate::source("s[0] = t;", host), &verifier::Options::default());
    assert_eq!((report.verdict(), report.alarms[0].replayed), (verifier::Verdict::True, true));
}
