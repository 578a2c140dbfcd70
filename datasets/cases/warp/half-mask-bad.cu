// why: the partner t ^ 16 is in the other half-warp, which the mask leaves out
// args: --block-dim 64 --grid-dim 1
// expect race: true, array buf, lines 8 10
__global__ void pair_sum(const float *in, float *out) {
  __shared__ float buf[64];
  int t = threadIdx.x;
  unsigned mask = (t % 32) < 16 ? 0x0000ffffu : 0xffff0000u;
  buf[t] = in[t];
  __syncwarp(mask);
  out[t] = buf[t] + buf[t ^ 16];
}
