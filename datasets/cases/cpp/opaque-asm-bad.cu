// why: the asm stores to v[t+1], which thread t+1 loads
// args: --block-dim 64 --grid-dim 1
// expect race: unproved, array v, lines 6 7
__global__ void push_right(int* v) {
  int t = threadIdx.x;
  int x = v[t] + 1;
  asm volatile("st.global.cs.s32 [%0+4], %1;" : : "l"(v + t), "r"(x) : "memory");
}
