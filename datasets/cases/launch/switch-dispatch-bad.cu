// why: case 64 falls through and launches the BLOCK=32 instance with 64 threads, so blocks overlap
// expect race: true, array v, lines 5 5
template <int BLOCK>
__global__ void increment(int* v) {
  v[blockIdx.x * BLOCK + threadIdx.x] += 1;
}
void run(int* v, int threads) {
  switch (threads) {
    case 128: increment<128><<<4, threads>>>(v); break;
    case 64: increment<64><<<4, threads>>>(v);
    case 32: increment<32><<<4, threads>>>(v); break;
  }
}
