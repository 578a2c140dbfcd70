// why: the launch has 128 threads, so threads t and t+64 update one cell
// expect race: true, array ring, lines 5 5
constexpr int kThreads = 128;
__global__ void step_ring(int* ring) {
  ring[threadIdx.x % 64] += 1;
}
void run(int* ring) {
  step_ring<<<1, kThreads>>>(ring);
}
