// why: with width 16 the upper lanes of every warp get lane 16's row, which is 0, and all update m[16..31]
// args: --block-dim 128 --grid-dim 2
// expect race: true, array m, lines 9 9
__global__ void scale_rows(float *m, float k) {
  int lane = threadIdx.x % 32;
  int row = 0;
  if (lane == 0) row = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  row = __shfl_sync(0xffffffff, row, 0, 16);
  m[row * 32 + lane] *= k;
}
