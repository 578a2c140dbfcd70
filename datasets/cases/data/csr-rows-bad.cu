// why: the transposed product adds into y[col[k]], and two rows may hold the same column
// args: --block-dim 64
// expect race: data, array y, lines 9 9
__global__ void spmv(const int* start, const int* col, const float* val,
                     const float* x, float* y, int rows) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= rows) return;
  for (int k = start[r]; k < start[r + 1]; k++) {
    y[col[k]] += val[k] * x[r];
  }
}
