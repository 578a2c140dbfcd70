// why: two equal entries of map make two threads update one element
// expect race: data, array out, lines 7 7
__global__ void permute(const float* in, const int* map, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int j = map[i];
  out[j] += in[i];
}
