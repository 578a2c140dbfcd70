// why: races between blocks are asked for, and thread 0 of every block updates the counter
// args: --block-dim 32 --grid-dim 4 --level grid
// expect race: true, array blocks_done, lines 7 7
__device__ int blocks_done;
__global__ void fill(int* out, int value) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
  if (threadIdx.x == 0) blocks_done++;
}
