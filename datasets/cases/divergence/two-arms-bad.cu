// why: for 0 < n < 64 the threads below n wait at one barrier and the others at a different one
// args: --block-dim 64 --grid-dim 1
// expect divergence: true, lines 9 12
__global__ void pad_reverse(const float *in, float *out, int n) {
  __shared__ float buf[64];
  int t = threadIdx.x;
  if (t < n) {
    buf[t] = in[t];
    __syncthreads();
  } else {
    buf[t] = 0.0f;
    __syncthreads();
  }
  out[t] = buf[63 - t];
}
