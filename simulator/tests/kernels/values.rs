use crate::*;
use jaminan::Type;
use simulator::Fill;

#[track_caller]
fn output(body: &str, threads: u32) -> Vec<i32> {
    let mut run = run(body, 1, threads);
    assert!(run.is_clean(), "{:?} {:?}", run.ending, run.races);
    run.array("a", threads as usize)
}

#[test]
fn a_reduction_sums_its_input() {
    let source = "__global__ void sum(const float *in, float *out) { extern __shared__ float part[];
        part[t] = sqrtf(in[blockIdx.x * 4 + t]); sync;
        for (int d = 2; d; d /= 2) { if (t < d) part[t] += part[t + d]; sync; }
        if (!t) out[blockIdx.x] = part[0]; }";
    let input = Input::linear(2, 4).array("in", &[1.0f32, 4.0, 9.0, 16.0, 0.25]);
    let mut run = run_with(source, &input, &Options::default());
    assert!(run.is_clean());
    assert_eq!(run.array::<f32>("out", 2), [10.0, 0.5]);
}

#[test]
fn lanes_trade_values() {
    assert_eq!(output("a[t] = __shfl_xor_sync(15, t * 10, 1);", 4), [10, 0, 30, 20]);
    assert_eq!(output("a[t] = __ballot_sync(15, t % 2);", 4), [10; 4]);
    assert_eq!(output("a[t] = __match_any_sync(15, t / 2);", 4), [3, 3, 12, 12]);
    assert_eq!(output("if (t) a[t] = __activemask();", 4), [0, 14, 14, 14]);
    assert_eq!(output("a[t] = __syncthreads_count(t > 0);", 4), [3; 4]);
}

#[test]
fn lanes_in_lock_step_see_each_others_stores() {
    let body = "volatile int *v = s; v[t] = t; for (int d = 16; d; d /= 2) if (t < d) v[t] += v[t + d]; a[t] = v[0];";
    let mut run =
        run_with(&kernel(body), &Input::linear(1, 32), &Options { warp_sync: Some(32), ..Options::default() });
    assert!(run.is_clean());
    assert_eq!(run.array::<i32>("a", 32), [496; 32]);
}

#[test]
fn pointers_survive_integers_and_far_offsets() {
    assert_eq!(output("*(int *)((size_t)a + 4 * t) = t + 1;", 2), [1, 2]);
    assert_eq!(output("s[t] = t + 5; a[t] = *(int *)(size_t)((unsigned)(size_t)s + 4 * t);", 2), [5, 6]);
    assert_eq!(output("b[-(1l << 40)] = 3; b[1l << 41] = 4; a[0] = b[-(1l << 40)] + b[1l << 41];", 1), [7]);
}

#[test]
fn inputs_are_named_by_path() {
    let source = "struct D { char tag; int cols; int *data; }; __device__ int start = 5; __constant__ int table[4];
        __global__ void k(D d, int **rows) { d.cols += t; rows[t][0] = t; d.data[t] = d.cols + start + table[2] + rows[t][1]; }";
    let program = program(source);
    let simulator = Simulator::new(&program, &program.kernels[0]).unwrap();
    let mut run = simulator.run(&Input::linear(1, 2).scalar("d.cols", 10).filled(Fill::Iota), &Options::default());
    assert!(run.is_clean());
    assert_eq!(run.array::<i32>("d.data", 2), [18, 19]);
    assert_eq!(simulator.find_cell("rows[1][2]"), Some(("rows[1]".into(), 8, Type::I32)));
    assert_eq!(simulator.find_cell("rows[1]"), None);
}
