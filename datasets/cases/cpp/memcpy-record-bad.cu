// why: 16 bytes are copied into records 12 apart, so one thread's length field lands on the next one's differing id
// args: --block-dim 32 --grid-dim 2
// expect race: true, array wire, lines 8 8
struct Header { int id; int kind; int flags; int length; };
__global__ void emit(unsigned char* wire) {
  int g = blockIdx.x * blockDim.x + threadIdx.x;
  Header h = {g, 7, 0, -1};
  memcpy(wire + 12 * g, &h, sizeof(h));
}
