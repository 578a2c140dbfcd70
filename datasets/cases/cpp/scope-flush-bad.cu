// why: the destructor stores at the end of the kernel, after the barrier, while the mirrored thread loads that cell
// args: --block-dim 32 --grid-dim 1
// expect race: true, array total, lines 9 17
struct Accumulator {
  float* home;
  float sum;
  __device__ explicit Accumulator(float* p) : home(p), sum(0.0f) {}
  __device__ void operator+=(float x) { sum += x; }
  __device__ ~Accumulator() { *home = sum; }
};
__global__ void column_sums(const float* in, float* out) {
  __shared__ float total[32];
  int t = threadIdx.x;
  Accumulator acc(&total[t]);
  for (int r = 0; r < 4; r++) acc += in[r * 32 + t];
  __syncthreads();
  out[t] = total[31 - t];
}
