// why: the second collective stores into the TempStorage while thread 0 may still load the first one's partial sums
// args: --block-dim 128 --grid-dim 2
// expect race: true, array temp, lines 10 11
#include <cub/cub.cuh>

__global__ void moments(const float *in, float *out) {
  using Reduce = cub::BlockReduce<float, 128>;
  __shared__ typename Reduce::TempStorage temp;
  float v = in[blockIdx.x * 128 + threadIdx.x];
  float first = Reduce(temp).Sum(v);
  float second = Reduce(temp).Sum(v * v);
  if (threadIdx.x == 0) {
    out[2 * blockIdx.x] = first;
    out[2 * blockIdx.x + 1] = second;
  }
}
