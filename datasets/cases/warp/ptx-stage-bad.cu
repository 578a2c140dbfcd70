// why: cp.async.wait_all covers the thread's own copy only, and no barrier precedes the load of another thread's slot
// args: --block-dim 64 --grid-dim 1
// expect race: true, array stage, lines 10 12
__global__ void reverse_stage(const float *in, float *out) {
  __shared__ float stage[64];
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  int slot = (threadIdx.x / 32) * 32 + lane;
  unsigned dst = (unsigned)__cvta_generic_to_shared(&stage[slot]);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(dst), "l"(in + slot) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  out[slot] = stage[63 - slot];
}
