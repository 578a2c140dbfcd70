// why: indexing the 4 x 16 member [x][y] reaches row 15, far past the end of the whole struct
// args: --block-dim 16,4 --grid-dim 1 --size 'out=64'
// expect bounds: true, array patch, lines 13
struct Patch {
  float gain;
  float cell[4][16];
};

__global__ void fill_patch(float *out, float gain) {
  __shared__ Patch patch;
  int x = threadIdx.x, y = threadIdx.y;
  if (x == 0 && y == 0) patch.gain = gain;
  patch.cell[x][y] = x + y;
  __syncthreads();
  out[y * 16 + x] = patch.gain * patch.cell[3 - y][15 - x];
}
