// why: two threads that see the same byte increment one bin without an atomic
// args: --block-dim 256 --grid-dim 2
// expect race: data, array bins, lines 9 9
__global__ void count_bytes(const unsigned char* text, int n, int* counts) {
  __shared__ int bins[256];
  int t = threadIdx.x;
  bins[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + t; i < n; i += 512) bins[text[i]]++;
  __syncthreads();
  atomicAdd(&counts[t], bins[t]);
}
