// why: the last thread of a block loads the next block's first element, and a barrier does not order blocks
// args: --block-dim 64 --grid-dim 4
// expect race: true, array v, lines 7 9
__global__ void shift_left(float* v) {
  int base = blockIdx.x * blockDim.x;
  int t = threadIdx.x;
  float next = v[(base + t + 1) % (blockDim.x * gridDim.x)];
  __syncthreads();
  v[base + t] = next;
}
