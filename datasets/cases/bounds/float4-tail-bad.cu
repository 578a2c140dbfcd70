// why: when n is no multiple of 4 the last float4 starts inside x and ends past it
// args: --block-dim 64 --size 'x=n'
// expect bounds: true, array x, lines 7
__global__ void halve(float *x, int n) {
  int q = blockIdx.x * blockDim.x + threadIdx.x;
  if (4 * q < n) {
    float4 v = reinterpret_cast<float4 *>(x)[q];
    v.x *= 0.5f; v.y *= 0.5f; v.z *= 0.5f; v.w *= 0.5f;
    reinterpret_cast<float4 *>(x)[q] = v;
  } else {
    for (int i = 4 * q; i < n; ++i) x[i] *= 0.5f;
  }
}
