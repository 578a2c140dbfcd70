// why: both calls use one static buffer: thread 0's first store in the second call meets the others' load of buf[0] in the first
// args: --block-dim 64 --grid-dim 2
// expect race: true, array buf, lines 6 12
__device__ float block_sum(float x) {
  __shared__ float buf[64];
  buf[threadIdx.x] = x;
  __syncthreads();
  for (int h = 32; h > 0; h /= 2) {
    if (threadIdx.x < h) buf[threadIdx.x] += buf[threadIdx.x + h];
    __syncthreads();
  }
  float result = buf[0];
  return result;
}
__global__ void moments(float* v) {
  int g = blockIdx.x * 64 + threadIdx.x;
  float mean = block_sum(v[g]) / 64;
  float var = block_sum((v[g] - mean) * (v[g] - mean)) / 64;
  v[g] = (v[g] - mean) / (var + 1.0f);
}
