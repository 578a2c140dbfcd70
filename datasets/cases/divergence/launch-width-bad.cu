// why: with 96 threads the upper 32 skip the barrier and go on to load and store
// args: --block-dim 96 --grid-dim 2
// expect divergence: true, lines 9
__global__ void apply_table(const float *table, float *x) {
  __shared__ float cache[64];
  int t = threadIdx.x;
  if (t < 64) {
    cache[t] = table[t];
    __syncthreads();
  }
  x[blockIdx.x * blockDim.x + t] *= cache[(t * 5) % 64];
}
