// why: the pointer is bumped by one element, onto the next thread's cell
// args: --block-dim 32 --grid-dim 4
// expect race: true, array slab, lines 8 8
__global__ void add_bias(float* slab, const float* bias, int rows) {
  slab += blockIdx.x * rows * 32;
  float* p = slab + threadIdx.x;
  for (int r = 0; r < rows; r++) {
    *p += bias[r];
    p++;
  }
}
