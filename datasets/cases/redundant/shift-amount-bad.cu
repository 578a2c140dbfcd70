// why: with shift fixed at 64 every thread loads the slot it stored itself
// args: --block-dim 64 --grid-dim 1 -p shift=64
// expect redundant-barrier: true, lines 8
__global__ void rotate(const float *in, float *out, unsigned shift) {
  __shared__ float buf[64];
  unsigned t = threadIdx.x;
  buf[t] = in[t];
  __syncthreads();
  out[t] = buf[(t + shift) % 64];
}
