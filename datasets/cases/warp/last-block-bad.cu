// why: the ticket is taken before the partial is stored, so the last ticket's holder can load a partial being stored
// args: --block-dim 32 --grid-dim 8
// expect race: data, array partial, lines 11 16
static __device__ unsigned tickets = 0;

__global__ void grand_total(const int *in, volatile int *partial, int *result) {
  int v = in[blockIdx.x * 32 + threadIdx.x];
  for (int d = 16; d > 0; d >>= 1) v += __shfl_down_sync(0xffffffff, v, d);
  if (threadIdx.x != 0) return;
  unsigned ticket = atomicInc(&tickets, gridDim.x - 1);
  partial[blockIdx.x] = v;
  __threadfence();
  if (ticket == gridDim.x - 1) {
    __threadfence();
    int sum = 0;
    for (int b = 0; b < gridDim.x; ++b) sum += partial[b];
    *result = sum;
  }
}
