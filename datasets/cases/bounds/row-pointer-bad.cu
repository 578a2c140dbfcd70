// why: the row starts at r * rows, which runs past the matrix when rows > cols
// args: --block-dim 32 --size 'm=rows*cols' --size 'norms=rows'
// expect bounds: true, array m, lines 6
__device__ float sum_squares(const float *p, int count) {
  float s = 0.0f;
  for (int j = 0; j < count; ++j) s += p[j] * p[j];
  return s;
}

__global__ void row_norms(const float *m, float *norms, int rows, int cols) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  norms[r] = sqrtf(sum_squares(m + r * rows, cols));
}
