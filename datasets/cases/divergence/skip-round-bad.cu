// why: thread r skips the barriers of round r and goes on to those of another round
// args: --block-dim 32 --grid-dim 1
// expect divergence: true, lines 12
__global__ void eliminate(float *x, int fixed) {
  __shared__ float pivot;
  int t = threadIdx.x;
  float v = x[t];
  for (int r = 0; r < 8; ++r) {
    if (r == fixed) continue;
    if (t == r) pivot = v;
    if (t == r) continue;
    __syncthreads();
    v -= 0.5f * pivot;
    __syncthreads();
  }
  x[t] = v;
}
