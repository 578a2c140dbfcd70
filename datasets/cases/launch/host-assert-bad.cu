// why: the host only asserts shift > 0, so with shift < n one thread stores what another loads
// expect race: true, array v, lines 6 6
#include <cassert>
__global__ void copy_up(float* v, int n, int shift) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i + shift] = v[i];
}
void run(float* v, int n, int shift) {
  assert(n > 0 && shift > 0);
  copy_up<<<(n + 127) / 128, 128>>>(v, n, shift);
}
