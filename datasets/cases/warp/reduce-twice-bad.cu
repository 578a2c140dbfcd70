// why: a fast warp stores part[warp] in the second call while a slow warp still loads it in the first
// args: --block-dim 256 --grid-dim 2
// expect race: true, array part, lines 13 15
__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);
  return v;
}

__device__ float block_sum(float v) {
  __shared__ float part[32];
  int lane = threadIdx.x & 31, warp = threadIdx.x >> 5;
  v = warp_sum(v);
  if (lane == 0) part[warp] = v;
  __syncthreads();
  return warp_sum(lane < blockDim.x / 32 ? part[lane] : 0.0f);
}

__global__ void standardise(float *x) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  float mean = block_sum(v) / blockDim.x;
  float var = block_sum((v - mean) * (v - mean)) / blockDim.x;
  x[i] = (v - mean) * rsqrtf(var + 1e-5f);
}
