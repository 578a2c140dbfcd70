// why: the mask selects the lane's own bit, not the bits below it, so all kept lanes of a warp get slot 1
// args: --block-dim 64 --grid-dim 2
// expect race: data, array where, lines 10 10
__global__ void pack_positive(const int *in, int *where, int *counts) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int lane = i % 32, warp = i / 32;
  bool keep = in[i] > 0;
  unsigned votes = __ballot_sync(0xffffffff, keep);
  int slot = __popc(votes & (1u << lane));
  if (keep) where[warp * 32 + slot] = i;
  if (lane == 0) counts[warp] = __popc(votes);
}
