// why: the backward goto repeats the store with no barrier after the neighbour's load
// args: --block-dim 32 --grid-dim 1
// expect race: unproved, array ring, lines 9 11
__global__ void circulate(float* v, int laps) {
  __shared__ float ring[32];
  int t = threadIdx.x, lap = 0;
  float x = v[t];
again:
  ring[t] = x;
  __syncthreads();
  x = ring[(t + 1) % 32];
  if (++lap < laps) goto again;
  v[t] = x;
}
