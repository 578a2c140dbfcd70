// why: the missing header is used only by host code, and the kernel reverses with no barrier
// args: --block-dim 64 --grid-dim 1
// expect race: true, array v, lines 10 11
#include "app/logger.h"
void announce(app::Logger& log, int n) {
  log.info("reversing", n);
}
__global__ void reverse(int* v) {
  int t = threadIdx.x;
  int mine = v[63 - t];
  v[t] = mine;
}
