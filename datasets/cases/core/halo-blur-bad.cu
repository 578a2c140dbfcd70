// why: the right halo omits the offset R, so threads 0 and 125 both store s[128]; the values differ unless the input is flat
// args: --block-dim 128
// expect race: data, array s, lines 8 11
const int R = 3, B = 128;
__global__ void blur(const float* in, float* out, int n) {
  __shared__ float s[B + 2 * R];
  int t = threadIdx.x, g = blockIdx.x * B + t;
  s[t + R] = g < n ? in[g] : 0.0f;
  if (t < R) {
    s[t] = (g >= R && g - R < n) ? in[g - R] : 0.0f;
    s[t + B] = g + B < n ? in[g + B] : 0.0f;
  }
  __syncthreads();
  float sum = 0.0f;
  for (int k = -R; k <= R; k++) sum += s[t + R + k];
  if (g < n) out[g] = sum / (2 * R + 1);
}
