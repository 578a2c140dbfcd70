// why: signed t-1 is -1 for thread 0, which passes the test and updates out[0] while thread 32 clears it
// args: --block-dim 64 --grid-dim 1
// expect race: true, array out, lines 6 8
__global__ void relax(const float* in, float* out) {
  int t = threadIdx.x;
  if (t - 1 < 62) out[t] += 0.5f * in[t];
  if (t == 32) {
    out[0] = 0.0f;
    out[63] = 0.0f;
  }
}
