// why: each thread reserves one slot but fills two, so it stores into the slot of the next taker
// args: --block-dim 64 --grid-dim 2
// expect race: data, array kept, lines 8 9
__global__ void compact(const float* in, int* used, int* kept) {
  int g = blockIdx.x * blockDim.x + threadIdx.x;
  if (in[g] > 0.0f) {
    int slot = atomicAdd(used, 1);
    kept[slot] = g;
    kept[slot + 1] = -1;
  }
}
