// why: for passes <= 0 the loop and its barrier are skipped, and the mirrored load meets the store
// args: --block-dim 64 --grid-dim 1
// expect race: true, array s, lines 8 14
__global__ void weigh(const float* in, float* out, int passes) {
  __shared__ float s[64];
  int t = threadIdx.x, p = 0;
  float acc = 0.0f;
  s[t] = in[t];
  while (p < passes) {
    __syncthreads();
    acc += s[(t + p) & 63];
    p++;
  }
  out[t] = acc + s[63 - t];
}
