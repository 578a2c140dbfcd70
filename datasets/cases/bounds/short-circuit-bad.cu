// why: keys[i - 1] is loaded before i == 0 is tested, so thread 0 loads keys[-1]
// args: --block-dim 64 --size 'keys=n' --size 'heads=n'
// expect bounds: true, array keys, lines 7
__global__ void mark_heads(const int *keys, int *heads, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    heads[i] = keys[i] != keys[i - 1] || i == 0;
}
