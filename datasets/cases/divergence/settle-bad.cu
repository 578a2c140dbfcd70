// why: each thread loops on its own flag, so for some labels one leaves and stores while another goes round again
// args: --block-dim 64 --grid-dim 1
// expect divergence: data, lines 13
__global__ void spread_min(int *labels) {
  __shared__ int cur[64];
  int t = threadIdx.x;
  cur[t] = labels[t];
  __syncthreads();
  int changed;
  do {
    int low = min(cur[t], cur[(t + 1) % 64]);
    changed = low != cur[t];
    __syncthreads();
    cur[t] = low;
    __syncthreads();
  } while (changed);
  labels[t] = cur[t];
}
