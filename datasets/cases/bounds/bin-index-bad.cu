// why: the remainder of a negative value is negative, so it indexes before the table
// args: --block-dim 128 --grid-dim 2 --size 'values=n'
// expect bounds: data, array bins, lines 9
__device__ unsigned bins[64];

__global__ void tally(const int *values, int n) {
  int stride = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
    atomicAdd(&bins[values[i] % 64], 1u);
}
