// why: the 8-bit cast maps threads t and t+256 to one cell
// args: --block-dim 512 --grid-dim 2
// expect race: true, array table, lines 8 8
typedef unsigned char slot_t;
__global__ void age(int* table) {
  slot_t slot = (slot_t)threadIdx.x;
  int base = blockIdx.x * 512;
  table[base + slot] += 1;
}
