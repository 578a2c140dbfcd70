// why: the stride is one block, so block 0 walks onto the elements of block 1
// expect race: true, array y, lines 7 7
__global__ void axpy(float a, const float* x, float* y, int n) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  int step = blockDim.x;
  for (int i = first; i < n; i += step) {
    y[i] += a * x[i];
  }
}
