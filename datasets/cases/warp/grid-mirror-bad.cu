// why: a fence and a block barrier do not wait for the other blocks, whose part of tmp is loaded next
// args: --block-dim 64 --grid-dim 4
// expect race: true, array tmp, lines 10 13
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void mirror_squares(const float *in, float *tmp, float *out) {
  cg::grid_group grid = cg::this_grid();
  int i = grid.thread_rank(), n = grid.size();
  tmp[i] = in[i] * in[i];
  __threadfence();
  __syncthreads();
  out[i] = tmp[n - 1 - i];
}
