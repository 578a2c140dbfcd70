// why: origin is the same within a block but differs between blocks, and all blocks store it to one global
// args: --block-dim 64 --grid-dim 4
// expect race: true, array last_extent, lines 9 9
__device__ int last_extent;
__global__ void number(int* out, int n) {
  __shared__ int origin;
  int start = blockIdx.x * blockDim.x;
  origin = start;
  last_extent = n - start;
  __syncthreads();
  out[start + threadIdx.x] = origin + threadIdx.x;
}
