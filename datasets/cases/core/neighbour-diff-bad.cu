// why: thread t loads s[t-1] with no barrier after thread t-1 stores it
// expect race: true, array s, lines 8 9
__global__ void delta(const float* in, float* out, int n) {
  __shared__ float s[1024];
  int t = threadIdx.x;
  int g = blockIdx.x * blockDim.x + t;
  if (g >= n) return;
  s[t] = in[g];
  out[g] = t > 0 ? s[t] - s[t - 1] : s[t];
}
