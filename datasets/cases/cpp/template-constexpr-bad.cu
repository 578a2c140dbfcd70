// why: the barrier is compiled in only for ITEMS > 2, but the instance with 2 also loads other threads' cells
// args: --block-dim 32 --grid-dim 1 --instantiate 'restripe<float,1>' --instantiate 'restripe<int,2>'
// expect race: true, array stage, lines 9 12
template <typename T, int ITEMS>
__global__ void restripe(const T* in, T* out) {
  __shared__ T stage[32 * ITEMS];
  int t = threadIdx.x;
#pragma unroll
  for (int k = 0; k < ITEMS; k++) stage[k * 32 + t] = in[k * 32 + t];
  if constexpr (ITEMS > 2) __syncthreads();
  T sum = T(0);
  for (int k = 0; k < ITEMS; k++) sum += stage[t * ITEMS + k];
  out[t] = sum;
}
