// why: the store reuses the load's guard, so for a ragged non-square matrix it runs past dst
// args: --block-dim 16,16 --size 'src=rows*cols' --size 'dst=rows*cols'
// expect bounds: true, array dst, lines 10
__global__ void transpose(const float *src, float *dst, int rows, int cols) {
  __shared__ float tile[16][17];
  int c = blockIdx.x * 16 + threadIdx.x, r = blockIdx.y * 16 + threadIdx.y;
  if (r < rows && c < cols) tile[threadIdx.y][threadIdx.x] = src[r * cols + c];
  __syncthreads();
  int tc = blockIdx.y * 16 + threadIdx.x, tr = blockIdx.x * 16 + threadIdx.y;
  if (r < rows && c < cols) dst[tr * rows + tc] = tile[threadIdx.x][threadIdx.y];
}
