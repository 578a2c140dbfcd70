// why: both threads of the pair (t, t^j) load and store the two cells
// args: --block-dim 64 --grid-dim 1
// expect race: true, array s, lines 13 16
__global__ void sort64(int* keys) {
  __shared__ int s[64];
  unsigned t = threadIdx.x;
  s[t] = keys[t];
  __syncthreads();
  for (unsigned k = 2; k <= 64; k <<= 1) {
    for (unsigned j = k >> 1; j > 0; j >>= 1) {
      unsigned mate = t ^ j;
      if (mate != t) {
        int lo = min(s[t], s[mate]), hi = max(s[t], s[mate]);
        bool up = (t & k) == 0;
        s[t] = up ? lo : hi;
        s[mate] = up ? hi : lo;
      }
      __syncthreads();
    }
  }
  keys[t] = s[t];
}
