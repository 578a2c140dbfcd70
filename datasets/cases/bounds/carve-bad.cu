// why: 512 bytes hold the 64 doubles only, so the ints behind them are outside
// args: --block-dim 64 --grid-dim 1 --shared-bytes 512 --size 'vals=64' --size 'ids=64'
// expect bounds: true, array pool, lines 10
__global__ void reverse_pairs(double *vals, int *ids) {
  extern __shared__ double pool[];
  double *v = pool;
  int *k = (int *)(pool + blockDim.x);
  int t = threadIdx.x;
  v[t] = vals[t];
  k[t] = ids[t];
  __syncthreads();
  vals[t] = v[blockDim.x - 1 - t];
  ids[t] = k[blockDim.x - 1 - t];
}
