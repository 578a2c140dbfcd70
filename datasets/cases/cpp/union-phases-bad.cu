// why: the members share bytes, so storing rank[t] meets another thread's load of score[t]
// args: --block-dim 64 --grid-dim 1
// expect race: true, array tmp, lines 13 14
union Scratch {
  float score[64];
  int rank[64];
};
__global__ void rate(const float* in, int* out) {
  __shared__ Scratch tmp;
  int t = threadIdx.x;
  tmp.score[t] = in[t];
  __syncthreads();
  int wins = tmp.score[t] > tmp.score[63 - t];
  tmp.rank[t] = wins;
  __syncthreads();
  out[t] = tmp.rank[t ^ 1];
}
