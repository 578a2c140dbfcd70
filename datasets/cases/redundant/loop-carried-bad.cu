// why: with two alternating buffers the first barrier of the next round already protects the reuse, so the last one can go
// args: --block-dim 64 --grid-dim 1
// expect redundant-barrier: true, lines 12
__global__ void diffuse(float *x, int rounds) {
  __shared__ float buf[2][64];
  int t = threadIdx.x;
  float v = x[t];
  for (int r = 0; r < rounds; ++r) {
    buf[r % 2][t] = v;
    __syncthreads();
    v = 0.5f * (v + buf[r % 2][(t + 1) % 64]);
    __syncthreads();
  }
  x[t] = v;
}
