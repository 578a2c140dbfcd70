// why: nothing follows the barrier at the end of the kernel
// args: --block-dim 64 --grid-dim 2
// expect redundant-barrier: true, lines 14
__global__ void block_sum(const int *in, int *out) {
  __shared__ int acc[64];
  int t = threadIdx.x;
  acc[t] = in[blockIdx.x * 64 + t];
  __syncthreads();
  for (int half = 32; half > 0; half >>= 1) {
    if (t < half) acc[t] += acc[t + half];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = acc[0];
  __syncthreads();
}
