// why: runs start pairs apart but are 2*pairs long, so they overlap
// args: --block-dim 32 --grid-dim 2
// expect race: true, array out, lines 8 8
__global__ void interleave(const float* re, const float* im, float* out, int pairs) {
  int id = blockIdx.x * blockDim.x + threadIdx.x;
  int pos = id * pairs;
  for (int k = 0; k < pairs; k++) {
    out[pos++] += re[id * pairs + k];
    out[pos++] += im[id * pairs + k];
  }
}
