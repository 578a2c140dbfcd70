// why: continue skips the second barrier on the last tap, so its load meets the first store of the next round
// args: --block-dim 64 --grid-dim 1
// expect race: true, array s, lines 10 12
__global__ void fold(const float* in, float* out, int rounds, int taps) {
  __shared__ float s[64];
  int t = threadIdx.x;
  float acc = 0.0f;
  for (int r = 0; r < rounds; r++) {
    for (int k = 0; k < taps; k++) {
      s[t] = in[k * 64 + t] + acc;
      __syncthreads();
      acc += s[63 - t];
      if (k == taps - 1) continue;
      acc *= 0.25f;
      __syncthreads();
    }
  }
  out[t] = acc;
}
