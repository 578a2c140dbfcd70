// why: where[] holds t/2, so two threads load the same index and update one element
// args: --block-dim 64 --grid-dim 1
// expect race: data, array out, lines 9 9
__global__ void route(const float* in, float* out) {
  __shared__ int where[64];
  int t = threadIdx.x;
  where[t] = t / 2;
  __syncthreads();
  out[where[(t + 1) % 64]] += in[t];
}
