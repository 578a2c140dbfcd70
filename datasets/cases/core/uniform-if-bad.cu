// why: mode 1 reads the mirrored cell but only modes above 1 take the barrier
// args: --block-dim 96 --grid-dim 3
// expect race: true, array s, lines 7 12
__global__ void arrange(const int* in, int* out, int mode) {
  __shared__ int s[96];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * 96 + t];
  if (mode > 1) __syncthreads();
  int from = t;
  if (mode == 1) from = 95 - t;
  else if (mode > 1) from = (t + 48) % 96;
  out[blockIdx.x * 96 + t] = s[from];
}
