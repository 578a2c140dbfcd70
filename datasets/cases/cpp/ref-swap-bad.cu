// why: the threads on both sides of the diagonal swap the same pair through references
// args: --block-dim 16,16 --grid-dim 1
// expect race: true, array m, lines 6 8
__device__ float& at(float* m, int r, int c) { return m[r * 16 + c]; }
__device__ void exchange(float& a, float& b) {
  float keep = a;
  a = b;
  b = keep;
}
__global__ void mirror(float* m) {
  int r = threadIdx.y, c = threadIdx.x;
  if (r != c) exchange(at(m, r, c), at(m, c, r));
}
