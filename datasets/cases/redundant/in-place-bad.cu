// why: the loads are from one array and the stores to another, so the barrier orders nothing
// args: --block-dim 128 --grid-dim 2
// expect redundant-barrier: true, lines 7
__global__ void reverse_chunks(const float *data, float *out) {
  int base = blockIdx.x * blockDim.x;
  float v = data[base + blockDim.x - 1 - threadIdx.x];
  __syncthreads();
  out[base + threadIdx.x] = v;
}
