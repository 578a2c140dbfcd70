// why: the only store has an index of a type from a missing header; with int there, threads 2k and 2k+1 update one cell
// args: --block-dim 64 --grid-dim 1
// expect race: unproved, array out, lines 8 8
#include "pool/config.h"
__global__ void pool_pairs(const float* in, float* out) {
  int t = threadIdx.x;
  pool::index_t cell = t / 2;
  out[cell] += in[t];
}
