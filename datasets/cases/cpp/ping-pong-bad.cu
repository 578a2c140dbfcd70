// why: the swap loses src, so from the second step both pointers name one buffer
// args: --block-dim 64 --grid-dim 1
// expect race: true, array b, lines 11 11
__global__ void smooth(float* v, int steps) {
  __shared__ float a[64], b[64];
  float *src = a, *dst = b;
  int t = threadIdx.x;
  src[t] = v[t];
  for (int i = 0; i < steps; i++) {
    __syncthreads();
    dst[t] = 0.5f * (src[(t + 63) % 64] + src[(t + 1) % 64]);
    src = dst;
    dst = src;
  }
  v[t] = src[t];
}
