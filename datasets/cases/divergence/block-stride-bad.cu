// why: when n is no multiple of 64, some threads leave the loop and store while others wait at a barrier inside it
// args: --block-dim 64 --grid-dim 1
// expect divergence: true, lines 10
__global__ void lag_products(const float *in, float *out, int n) {
  __shared__ float buf[64];
  int t = threadIdx.x;
  float acc = 0.0f;
  for (int i = t; i < n; i += 64) {
    buf[t] = in[i];
    __syncthreads();
    acc += buf[t] * buf[(t + 1) % 64];
    __syncthreads();
  }
  out[t] = acc;
}
