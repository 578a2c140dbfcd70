// why: case 0 falls through and updates stats[1] together with thread 1
// args: --block-dim 32 --grid-dim 1
// expect race: true, array stats, lines 11 11
__global__ void record(const float* in, float* stats, float* out) {
  int t = threadIdx.x;
  bool fresh = t == 0 && stats[0] == 0.0f;
  switch (t) {
    case 0:
      stats[0] += 1.0f;
    case 1:
      stats[1] += in[t];
      break;
    default:
      stats[t] = in[t];
  }
  out[t] = fresh ? 0.0f : in[t];
}
