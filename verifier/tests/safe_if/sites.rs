//! A precondition never excludes a launch that the inputs make.

use crate::{assert_safe_if, assert_unexplained, kernel, options};

fn launched(body: &str, launches: &str) -> String {
    format!("{}void host(float *a, float *b, int n, int m, bool big) {{ {launches} }}", kernel("int n, int m", body))
}

const TILED: &str = "a[blockIdx.x * 128 + t] += 1;";

#[test]
fn what_a_site_leaves_open_may_be_constrained() {
    assert_safe_if(&launched(TILED, "k<<<n, m>>>(a, b, n, 0);"), "blockDim.x <= 128");
}

#[test]
fn a_site_that_breaks_the_clause_is_a_defect() {
    assert_unexplained(&launched(TILED, "k<<<n, m>>>(a, b, n, 0); k<<<n, 256>>>(a, b, n, 0);"));
}

#[test]
fn each_choice_of_a_site_is_a_launch() {
    assert_unexplained(&launched(TILED, "k<<<n, big ? 256 : 128>>>(a, b, n, m);"));
}

#[test]
fn the_zero_of_an_absent_size_is_no_choice() {
    assert_safe_if(&launched("a[x * m] += 1;", "k<<<n, 64>>>(a, b, n, big ? m : 0);"), "m > 0");
}

#[test]
fn a_grid_that_is_rounded_up_asks_for_whole_blocks() {
    let source = launched("a[blockIdx.y * n + x] += 1;", "k<<<dim3((n + 63) / 64, m), 64>>>(a, b, n, m);");
    assert_safe_if(&source, "n % 64 == 0");
}

#[test]
fn a_precondition_passes_only_to_the_instances_that_it_proves() {
    let source = "template <int Width, int Shift> __global__ void k(int *a, int step) {
            for (int i = 0; i < Width; i++) a[threadIdx.x / Shift * step + i] = threadIdx.x;
        }
        template __global__ void k<2, 1>(int *, int);
        template __global__ void k<3, 1>(int *, int);
        template __global__ void k<3, 2>(int *, int);";
    let report = verifier::check_source("k.cu", source, &options()).unwrap();
    let found: Vec<_> = report.kernels().map(|kernel| kernel.safe_if.as_deref()).collect();
    assert_eq!(found, [Some("step >= 2"), Some("step >= 3"), None]);
}

#[test]
fn a_precondition_that_fits_many_instances_is_given_to_all() {
    let mut source = "template <int N> __global__ void k(int *a, int step) { a[threadIdx.x * step + N]++; }".to_owned();
    source.extend((0..20).map(|n| format!("\ntemplate __global__ void k<{n}>(int *, int);")));
    let report = verifier::check_source("k.cu", &source, &options()).unwrap();
    let found = report.kernels().map(|kernel| [kernel.safe_if.as_deref(), kernel.alarms[0].safe_if.as_deref()]);
    assert_eq!(found.collect::<Vec<_>>(), [[Some("step > 0"); 2]; 20]);
}

#[test]
fn equal_instances_share_their_precondition() {
    let source = "template <int Unused> __global__ void k(const int *in, int *a, int step) {
            if (in[threadIdx.x] > 0) a[threadIdx.x * step] = threadIdx.x;
        }
        template __global__ void k<1>(const int *, int *, int);
        template __global__ void k<2>(const int *, int *, int);";
    let report = verifier::check_source("k.cu", source, &options()).unwrap();
    let found = report.kernels().map(|kernel| [kernel.safe_if.as_deref(), kernel.alarms[0].safe_if.as_deref()]);
    assert_eq!(found.collect::<Vec<_>>(), [[Some("step > 0"); 2]; 2]);
}

#[test]
fn an_alarm_that_a_trial_does_not_ask_about_gets_no_precondition() {
    let body = "a[t * n] += 1; __shared__ int s[1025]; s[t] = t; a[t * n] += s[t + 1];";
    let report = crate::check(&kernel("int n", body), &options());
    let of = |array| report.alarms.iter().filter(move |alarm| alarm.array.as_deref() == Some(array));
    assert!(of("a").count() > 0 && of("a").all(|alarm| alarm.safe_if.as_deref() == Some("n > 0")));
    assert!(of("s").count() > 0 && of("s").all(|alarm| alarm.safe_if.is_none()));
    assert_eq!(report.safe_if, None);
}
