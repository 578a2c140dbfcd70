// why: nothing orders the store of thread t ^ 8 before the load of thread t
// args: --block-dim 64 --grid-dim 1
// expect race: true, array buf, lines 7 8
__global__ void pair_sum(const float *in, float *out) {
  __shared__ float buf[64];
  int t = threadIdx.x;
  buf[t] = in[t];
  out[t] = buf[t] + buf[t ^ 8];
}
