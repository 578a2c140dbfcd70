// why: grid and block are swapped, so with rows > cols threads run past the end of a row into the next
// expect race: true, array m, lines 4 4
__global__ void scale_rows(float* m, const float* gain, int cols) {
  m[blockIdx.x * cols + threadIdx.x] *= gain[blockIdx.x];
}
void run(float* m, const float* gain, int rows, int cols) {
  scale_rows<<<cols, rows>>>(m, gain, cols);
}
