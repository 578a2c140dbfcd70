// why: the tail starts at the count of vectors, not of floats, inside another thread's float4
// args: --block-dim 64 --grid-dim 1
// expect race: true, array v, lines 9 11
__global__ void scale(float* v, float k, int n) {
  __requires(n >= 0 && n <= 256);
  int t = threadIdx.x, quads = n / 4;
  if (t < quads) {
    float4 q = reinterpret_cast<float4*>(v)[t];
    reinterpret_cast<float4*>(v)[t] = make_float4(k * q.x, k * q.y, k * q.z, k * q.w);
  }
  if (t < n % 4) v[quads + t] *= k;
}
