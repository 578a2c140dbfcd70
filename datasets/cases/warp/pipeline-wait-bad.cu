// why: the copies are never awaited, and __syncthreads does not complete an asynchronous copy
// args: --block-dim 64 --grid-dim 2
// expect race: true, array stage, lines 9 12
#include <cuda_pipeline.h>

__global__ void smooth(const float *in, float *out) {
  __shared__ float stage[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  __pipeline_memcpy_async(&stage[t], &in[i], sizeof(float));
  __pipeline_commit();
  __syncthreads();
  out[i] = 0.5f * (stage[t] + stage[(t + 1) & 63]);
}
