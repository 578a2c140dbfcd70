// why: each block loads its own offset, and nothing keeps two blocks' ranges apart
// args: --block-dim 64 --grid-dim 4
// expect race: data, array log, lines 7 7
__global__ void append(const float* in, const int* offsets, float* log) {
  int g = blockIdx.x * blockDim.x + threadIdx.x;
  int base = offsets[blockIdx.x];
  log[base + g] += in[g];
}
