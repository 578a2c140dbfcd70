// why: the kernel places blocks 256 apart but is launched with 512 threads, so for n > 512 blocks overlap
// expect race: true, array y, lines 5 5
__global__ void add_into(float* y, const float* x, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) y[i] += x[i];
}
void run(float* y, const float* x, int n) {
  add_into<<<(n + 511) / 512, 512>>>(y, x, n);
}
