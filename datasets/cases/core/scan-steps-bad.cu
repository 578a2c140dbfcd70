// why: the store that ends one step meets the neighbour's load that starts the next
// args: --block-dim 128 --grid-dim 2
// expect race: true, array s, lines 11 13
__global__ void running_sum(int* data) {
  __shared__ int s[128];
  int t = threadIdx.x;
  s[t] = data[blockIdx.x * 128 + t];
  __syncthreads();
  int d = 1;
  while (d < 128) {
    int left = t >= d ? s[t - d] : 0;
    __syncthreads();
    s[t] += left;
    d *= 2;
  }
  data[blockIdx.x * 128 + t] = s[t];
}
