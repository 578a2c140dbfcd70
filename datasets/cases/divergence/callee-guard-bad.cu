// why: in the block that straddles n, some threads wait inside the callee while the others skip it and store
// args: --block-dim 64 --grid-dim 4
// expect divergence: true, lines 7
__device__ float from_right(float v) {
  __shared__ float slots[64];
  slots[threadIdx.x] = v;
  __syncthreads();
  return slots[(threadIdx.x + 1) % 64];
}

__global__ void shift_left(const float *in, float *out, int n) {
  int first = blockIdx.x * blockDim.x;
  int i = first + threadIdx.x;
  float v = 0.0f;
  if (i < n) v = from_right(i < n ? in[i] : 0.0f);
  out[i] = v;
}
