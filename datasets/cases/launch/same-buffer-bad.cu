// why: the stencil gets one buffer as input and output, so a thread loads what its neighbour stores
// expect race: true, array out, lines 5 5
__global__ void average(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i + 1 < n) out[i] = 0.5f * (in[i] + in[i + 1]);
}
__global__ void square(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] * in[i];
}
int main() {
  const int n = 1000;
  float *a, *b;
  cudaMalloc(&a, n * sizeof(float));
  cudaMalloc(&b, n * sizeof(float));
  square<<<4, 256>>>(a, a, n);
  average<<<4, 256>>>(a, a, n);
  return 0;
}
