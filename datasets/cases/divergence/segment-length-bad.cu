// why: each thread loads its own trip count, so for unequal counts one leaves and stores while others wait
// args: --block-dim 32 --grid-dim 2
// expect divergence: data, lines 11
__global__ void rotate_by(const int *__restrict__ turns, float *x) {
  __shared__ float ring[32];
  int t = threadIdx.x, i = blockIdx.x * 32 + t;
  float v = x[i];
  int count = turns[i];
  for (int k = 0; k < count; ++k) {
    ring[t] = v;
    __syncthreads();
    v = ring[(t + 1) % 32];
    __syncthreads();
  }
  x[i] = v;
}
