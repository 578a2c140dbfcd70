// Transposes a square matrix through a tile in shared memory, but does not wait for the tile to be filled.
constexpr int TILE = 16;

__global__ void transpose(const float *in, float *out, int n) {
  __shared__ float tile[TILE][TILE + 1];
  int x = threadIdx.x, y = threadIdx.y;
  int left = blockIdx.x * TILE, top = blockIdx.y * TILE;

  if (top + y < n && left + x < n) tile[y][x] = in[(top + y) * n + left + x];
  if (left + y < n && top + x < n) out[(left + y) * n + top + x] = tile[x][y];
}
