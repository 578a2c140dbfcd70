// why: after shuffling down the lanes hold different partial sums, and all of them store to one element
// args: --block-dim 128 --grid-dim 2
// expect race: data, array sums, lines 9 9
__global__ void row_sums(const float *in, float *sums) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = in[i];
  for (int d = 16; d > 0; d >>= 1)
    v += __shfl_down_sync(0xffffffff, v, d);
  sums[i / 32] = v;
}
