// why: the second site launches two blocks, which load and store each other's halves
// expect race: true, array v, lines 5 7
__global__ void reverse(int* v, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int x = v[n - 1 - i];
  __syncthreads();
  v[i] = x;
}
void run(int* small, int* large) {
  reverse<<<1, 128>>>(small, 128);
  reverse<<<2, 128>>>(large, 256);
}
