// why: the allocation is n bytes, a quarter of the n ints that the kernel stores
// expect bounds: true, array out, lines 7
#include <cuda_runtime.h>

__global__ void iota(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = i;
}

int main() {
  const int n = 1000;
  int *d_out;
  cudaMalloc((void **)&d_out, n);
  iota<<<(n + 255) / 256, 256>>>(d_out, n);
  cudaDeviceSynchronize();
  cudaFree(d_out);
  return 0;
}
