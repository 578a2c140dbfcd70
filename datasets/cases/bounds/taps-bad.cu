// why: a radius of 5 passes the assertion and needs 11 elements of the 9 in taps and window
// args: --block-dim 32 --grid-dim 1 --size 'in=64' --size 'out=32'
// expect bounds: true, array window, lines 11
#include <assert.h>

__constant__ float taps[9];

__global__ void fir(const float *in, float *out, int radius) {
  assert(radius >= 0 && radius <= 5);
  float window[9];
  for (int k = 0; k <= 2 * radius; ++k) window[k] = in[threadIdx.x + k];
  float acc = 0.0f;
  for (int k = -radius; k <= radius; ++k) acc += taps[k + radius] * window[k + radius];
  out[threadIdx.x] = acc;
}
