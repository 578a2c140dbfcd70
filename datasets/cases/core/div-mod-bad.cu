// why: nothing makes pitch at least cols, so with a smaller pitch the rows overlap
// args: --assume 'pitch >= rows'
// expect race: true, array dst, lines 8 8
__global__ void add_pitched(const float* src, float* dst, int rows, int cols, int pitch) {
  __requires(cols > 0);
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int r = i / cols, c = i % cols;
  if (r < rows) dst[r * pitch + c] += src[i];
}
