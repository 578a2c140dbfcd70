// why: h[t] lies in the half2 that thread t/2 stores, with no barrier between
// args: --block-dim 64 --grid-dim 1
// expect race: true, array h, lines 8 9
#include <cuda_fp16.h>
__global__ void add_and_peek(const half2* a, const half2* b, float* out) {
  __shared__ __align__(4) __half h[128];
  int t = threadIdx.x;
  reinterpret_cast<half2*>(h)[t] = __hadd2(a[t], b[t]);
  out[t] = __half2float(h[t]);
}
