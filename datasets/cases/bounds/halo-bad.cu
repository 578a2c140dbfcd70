// why: thread 0 of block 0 loads in[-1] for the left halo
// args: --block-dim 64 --grid-dim 4 --size 'in=256' --size 'out=256'
// expect bounds: true, array in, lines 8
__global__ void blur3(const float *in, float *out) {
  __shared__ float tile[64 + 2];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  tile[t + 1] = in[i];
  if (t == 0) tile[0] = in[i - 1];
  if (t == 63) tile[65] = i + 1 < 256 ? in[i + 1] : 0.0f;
  __syncthreads();
  out[i] = (tile[t] + tile[t + 1] + tile[t + 2]) / 3.0f;
}
