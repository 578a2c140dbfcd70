// why: for n == 0 the unsigned n - 1 wraps, so every thread passes the guard and touches empty arrays
// args: --block-dim 128 --grid-dim 2 --size 'in=n' --size 'out=n'
// expect bounds: true, array out, lines 7
__global__ void forward_diff(const float *in, float *out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n - 1)
    out[i] = in[i + 1] - in[i];
}
