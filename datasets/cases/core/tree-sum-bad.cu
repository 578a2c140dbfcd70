// why: the barrier is after the loop, so a level reads cells that the level before is still writing
// expect race: true, array part, lines 9 9
__global__ void block_total(const float* in, float* out) {
  __shared__ float part[1024];
  unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (unsigned h = blockDim.x / 2; h > 0; h >>= 1) {
    if (t < h) part[t] += part[t + h];
  }
  __syncthreads();
  if (t == 0) out[blockIdx.x] = part[0];
}
