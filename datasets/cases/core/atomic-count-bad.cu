// why: thread 0's plain reset is not ordered with the other threads' atomicAdd
// args: --block-dim 128 --grid-dim 4
// expect race: true, array local, lines 6 7
__global__ void total(const int* in, int* sum) {
  __shared__ int local;
  if (threadIdx.x == 0) local = 0;
  atomicAdd(&local, in[blockIdx.x * blockDim.x + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(sum, local);
}
