// why: the callee ends with a barrier and the caller repeats it at once, so either can go
// args: --block-dim 64 --grid-dim 2
// expect redundant-barrier: true, lines 12
__device__ void load_table(float *table, const float *src) {
  if (threadIdx.x < 16) table[threadIdx.x] = src[threadIdx.x];
  __syncthreads();
}

__global__ void weigh(const float *weights, float *x) {
  __shared__ float table[16];
  load_table(table, weights);
  __syncthreads();
  x[blockIdx.x * blockDim.x + threadIdx.x] *= table[threadIdx.x % 16];
}
