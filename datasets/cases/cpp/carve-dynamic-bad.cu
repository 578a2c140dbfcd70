// why: the offset is counted in bytes, so the int part starts a quarter of the way into the floats
// args: --block-dim 64 --grid-dim 2 --shared-bytes 512
// expect race: true, array raw, lines 9 10
__global__ void pair_up(const float* in, float* out) {
  extern __shared__ __align__(16) char raw[];
  float* value = reinterpret_cast<float*>(raw);
  int* owner = reinterpret_cast<int*>(raw + blockDim.x);
  int t = threadIdx.x, g = blockIdx.x * blockDim.x + t;
  value[t] = in[g];
  owner[t] = value[t] > 0.0f ? g + 1 : -1;
  __syncthreads();
  int other = blockDim.x - 1 - t;
  out[g] = owner[other] > 0 ? value[other] : 0.0f;
}
