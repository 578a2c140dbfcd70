// why: the block has two rows but the kernel ignores threadIdx.y, so two threads update each element
// expect race: true, array v, lines 5 5
__global__ void twice(float* v, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i] *= 2.0f;
}
void run(float* v, int n) {
  dim3 block(128, 2);
  dim3 grid((n + block.x - 1) / block.x);
  twice<<<grid, block>>>(v, n);
}
