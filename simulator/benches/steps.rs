//! Thread steps a second on one core, with race detection on: `cargo bench -p simulator`.

use simulator::{Fill, Input, Options, Simulator};

const KERNELS: &str = "
__global__ void matmul(const float *a, const float *b, float *c, int n) {
  __shared__ float x[16][16], y[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, col = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int m = 0; m < n; m += 16) {
    x[ty][tx] = a[row * n + m + tx];
    y[ty][tx] = b[(m + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += x[ty][k] * y[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

__global__ void saxpy(const float *x, float *y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) y[i] += 2 * x[i];
}

__global__ void warp_sums(const int *in, int *total, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    int v = in[i];
    for (int d = 16; d; d /= 2) v += __shfl_xor_sync(~0u, v, d);
    if (threadIdx.x % 32 == 0) atomicAdd(total, v);
  }
}";

/// The time for which this thread has had a core, so that other programs do not count against it.
fn core_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

fn main() {
    let program = frontend::parse_source("bench.cu", KERNELS, &Default::default()).expect("libclang is installed");
    let inputs = [
        Input::new([8, 8, 1], [16, 16, 1]).scalar("n", 128),
        Input::linear(64, 256).scalar("n", 1 << 20),
        Input::linear(16, 256).scalar("n", 1 << 17),
    ];
    for (kernel, input) in program.kernels.iter().zip(inputs) {
        let simulator = Simulator::new(&program, kernel).expect("the kernel compiles");
        let start = core_seconds();
        let run = simulator.run(&input.filled(Fill::Iota), &Options::default());
        let seconds = core_seconds() - start;
        assert!(run.is_clean(), "{:?}", run.ending);
        let [steps, accesses] =
            [run.statistics.instructions, run.statistics.accesses].map(|count| count as f64 / 1e6 / seconds);
        println!("{:10} {steps:6.1} million steps a second, {accesses:5.1} million checked accesses", kernel.name);
    }
}
