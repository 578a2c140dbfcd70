// why: __any_sync is a warp vote and orders no memory, so the neighbour's store is unordered
// args: --block-dim 64 --grid-dim 1
// expect race: true, array vals, lines 8 10
__global__ void differences(const int *in, int *out) {
  __shared__ int vals[64];
  int t = threadIdx.x;
  int v = in[t];
  vals[t] = v;
  int negative = __any_sync(0xffffffff, v < 0);
  int d = vals[(t + 1) % 64] - v;
  out[t] = negative ? -d : d;
}
