// why: blocks 2b and 2b+1 share a counter, and atomicAdd_block is not atomic between blocks
// args: --block-dim 64 --grid-dim 8
// expect race: true, array sums, lines 8 8
__global__ void tally(const int* votes, int* sums) {
  int g = blockIdx.x * blockDim.x + threadIdx.x;
  int group = blockIdx.x / 2;
  int weight = votes[g];
  atomicAdd_block(&sums[group], weight);
}
