// why: the lambda copied row while it was still 0, so every thread updates cells 0..2
// args: --block-dim 32 --grid-dim 2
// expect race: true, array xyz, lines 7 7
#define GLOBAL_ID (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void lift(float* xyz, float amount) {
  int row = 0;
  auto bump = [=](int axis) { xyz[3 * row + axis] += amount; };
  row = GLOBAL_ID;
  const int axes[] = {0, 1, 2};
  for (int axis : axes) bump(axis);
}
