// why: the undefined function gets the same shared pointer from all threads; defined as *slot += x it races
// args: --block-dim 64 --grid-dim 1
// expect race: unproved, array total, lines 9 9
extern __device__ void deposit(float* slot, float x);
__global__ void gather_total(const float* in, float* out) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0.0f;
  __syncthreads();
  deposit(&total, in[threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) *out = total;
}
