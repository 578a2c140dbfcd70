// why: with no barrier after the store, some threads can load the flag's old contents and take the other path
// args: --block-dim 64 --grid-dim 2
// expect divergence: data, lines 13
__global__ void orient(float *x) {
  __shared__ float buf[64];
  __shared__ int descending;
  int t = threadIdx.x;
  float *chunk = x + blockIdx.x * 64;
  float v = chunk[t];
  if (t == 0) descending = v > 0.5f;
  if (descending) {
    buf[t] = v;
    __syncthreads();
    v = buf[63 - t];
  }
  chunk[t] = v;
}
