// why: the other threads load the flag with no barrier after thread 0 stores it
// args: --block-dim 64 --grid-dim 4
// expect race: true, array skip, lines 6 7
__global__ void mask_rows(const int* enabled, float* rows) {
  __shared__ bool skip;
  if (threadIdx.x == 0) skip = enabled[blockIdx.x] == 0;
  if (skip) return;
  rows[blockIdx.x * 64 + threadIdx.x] *= 2.0f;
}
