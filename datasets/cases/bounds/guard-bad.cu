// why: i <= n lets the thread with i == n touch x[n] and y[n]
// args: --size 'x=n' --size 'y=n'
// expect bounds: true, array y, lines 7
__global__ void scaled_add(const float *x, float *y, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n)
    y[i] += a * x[i];
}
