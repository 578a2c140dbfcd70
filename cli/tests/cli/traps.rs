//! Kernels that a plausible shortcut gets wrong.

use crate::sandbox::Sandbox;
use verifier::{Check, Verdict};

/// In `body`, `t` is the thread's index and `sync` a block barrier.
fn race(args: &str, params: &str, body: &str, host: &str) -> Verdict {
    let body = body.replace("sync;", "__syncthreads();");
    let source = format!("#include <assert.h>\n__global__ void k({params}) {{ int t = threadIdx.x; {body} }}\n{host}");
    let report = Sandbox::with(&[("k.cu", &source)]).check(&format!("k.cu {args}"));
    let kernel = report.kernels().min_by_key(|kernel| kernel.verdict()).unwrap();
    assert!(kernel.gaps.iter().all(|gap| gap.kind != verifier::GapKind::ParseError), "{:?}", kernel.gaps);
    kernel.verdicts[&Check::Race]
}

macro_rules! traps {
    ($($name:ident: $args:literal, $params:literal, $body:literal => $allowed:pat,)+) => {$(
        #[test]
        fn $name() {
            use Verdict::*;
            let verdict = race($args, $params, $body, "");
            assert!(matches!(verdict, $allowed), "{verdict}");
        }
    )+};
}

traps! {
    a_shuffle_down_is_not_uniform: "-b 32", "int *out",
        "int v = __shfl_down_sync(~0u, t, 1); out[0] = v;" => True | Confirmed | Potential,
    a_cell_changes_between_phases: "-b 32", "int *out",
        "__shared__ int b; if (!t) b = 0; sync; int x = b; sync; if (!t) b = 1; sync; if (x != b) out[0] = t;"
        => True | Confirmed | Potential,
    shared_memory_differs_between_blocks: "-b 64 -g 2", "int *out",
        "__shared__ int b; int gid = blockIdx.x * 64 + t; if (!t) b = -64 * blockIdx.x; sync; out[b + gid] = gid;"
        => True | Confirmed | Potential,
    warp_barriers_match_across_sites: "-b 32", "int *out",
        "__shared__ int s[1]; if (!t) { __syncwarp(); s[0] = 1; } else { __syncwarp(); out[t] = s[0]; }"
        => True | Confirmed | Potential | Unknown,
    a_thread_that_exits_orders_nothing: "-b 32", "int *out",
        "__shared__ int s[1]; if (!t) { s[0] = 1; return; } sync; out[t] = s[0];" => True | Confirmed | Potential,
    a_later_assertion_excuses_nothing: "-b 32", "int *a", "a[0] = t; assert(t == 0);" => True | Confirmed | Potential,
    an_unsigned_shift_wraps: "-b 512", "int *a", "unsigned h = threadIdx.x << 24; a[h >> 24]++;" => True,
    a_signed_shift_wraps: "-b 512", "int *a", "unsigned h = t << 24; a[h >> 24]++;" => True | Confirmed | Potential | Unknown,
    loaded_pointers_may_alias: "-b 32", "int **p", "p[t][0] = t;" => True | Confirmed | Potential,
    a_barrier_under_a_loaded_flag_may_be_reached: "-b 32", "int *out",
        "__shared__ int f, s[32]; if (!t) f = 1; sync; s[t] = t; if (f) sync; out[t] = s[t ^ 1];"
        => Proved | Potential | Unknown,
    equal_sums_are_no_certain_race: "-b 32", "const int *in, int *out, int n",
        "int sum = 0; for (int i = 0; i < n; i++) sum += in[i]; out[0] = sum;" => Proved | Potential,
    a_saturated_index_is_not_confirmed: "-b 32", "int *a, const float *x",
        "a[2 * t + (int)__saturatef(x[t])] = t;" => Proved | Potential,
}

#[test]
fn a_launch_may_alias_its_arguments() {
    let host = "void run(int *a) { k<<<1, 32>>>(a, a + 1); }";
    assert_ne!(race("", "int *a, int *b", "a[t] = b[t];", host), Verdict::Proved);
}
