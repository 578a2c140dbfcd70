// why: x == width passes the guard and lands on the first pixel of the next row
// expect race: true, array image, lines 7 7
__global__ void brighten(float* image, int width, int height, float gain) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > width || y >= height) return;
  image[y * width + x] *= gain;
}
