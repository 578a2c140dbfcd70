// why: tile.sync() orders one tile only, yet thread 0 loads the slots of the other tiles
// args: --block-dim 128 --grid-dim 2
// expect race: true, array part, lines 13 15
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__global__ void block_totals(const int *in, int *out) {
  __shared__ int part[4];
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> tile = cg::tiled_partition<32>(block);
  int sum = cg::reduce(tile, in[blockIdx.x * block.size() + block.thread_rank()], cg::plus<int>());
  if (tile.thread_rank() == 0) part[tile.meta_group_rank()] = sum;
  tile.sync();
  if (block.thread_rank() == 0) out[blockIdx.x] = part[0] + part[1] + part[2] + part[3];
}
