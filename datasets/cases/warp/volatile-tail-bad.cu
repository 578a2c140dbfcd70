// why: without lock step, thread 0 reads v[16] while thread 16 writes it; volatile orders nothing
// args: --block-dim 128 --grid-dim 4
// expect race: true, array acc, lines 6 6
__device__ void finish(volatile int *v, int t) {
  v[t] += v[t + 32];
  v[t] += v[t + 16];
  v[t] += v[t + 8];
  v[t] += v[t + 4];
  v[t] += v[t + 2];
  v[t] += v[t + 1];
}

__global__ void total(const int *in, int *out) {
  __shared__ int acc[128];
  int t = threadIdx.x;
  acc[t] = in[blockIdx.x * 128 + t];
  __syncthreads();
  if (t < 64) acc[t] += acc[t + 64];
  __syncthreads();
  if (t < 32) finish(acc, t);
  if (t == 0) out[blockIdx.x] = acc[0];
}
