// why: two threads that both find a negative value store different indices to the flag
// args: --block-dim 128
// expect race: data, array flag, lines 8 8
__global__ void rectify(float* v, int* flag, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && v[i] < 0.0f) {
    v[i] = 0.0f;
    *flag = i;
  }
}
