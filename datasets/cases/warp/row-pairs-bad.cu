// why: with 32 columns each row is a warp of its own, so __syncwarp does not order rows y and y ^ 1
// args: --block-dim 32,4 --grid-dim 1
// expect race: true, array tile, lines 7 9
__global__ void blend_rows(const float *in, float *out) {
  __shared__ float tile[4][32];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[y * blockDim.x + x];
  __syncwarp();
  out[y * blockDim.x + x] = 0.5f * (tile[y][x] + tile[y ^ 1][x]);
}
