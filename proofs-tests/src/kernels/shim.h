// As much of CUDA as the generated kernels use, for a CPU. It shares no code with the built-in headers.
// Blocks run one after another. The threads of a block are fibres, which give way only when they wait for others.
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define __global__
#define __device__
// Unlike `static`, this may follow `extern`.
#define __shared__ thread_local
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __requires(condition) ((condition) ? (void)0 : abort())

struct dim3 { unsigned x, y, z; };
struct uint2 { unsigned x, y; };
struct uint4 { unsigned x, y, z, w; };
dim3 threadIdx, blockIdx, blockDim, gridDim;
alignas(16) thread_local unsigned dynamic[1024];

namespace shim {
using Kernel = void (*)(unsigned *, unsigned *, unsigned *, const int *, int, unsigned);
extern Kernel kernels[];

constexpr unsigned MAX_THREADS = 64, MAX_WORDS = 2048, SECONDS_PER_RUN = 60;
// One bit for each thread of the block.
using Set = unsigned long long;

struct Thread {
  ucontext_t context;
  // Those that it waits for, if it does.
  Set awaited;
  unsigned offer;
  // Who came to its last meeting, and what each offered.
  Set met;
  unsigned offers[MAX_THREADS];
  char stack[1 << 16];
} threads[MAX_THREADS];
ucontext_t scheduler;
unsigned self;
Set live;

alignas(16) unsigned outputs[3][MAX_WORDS];
int input[MAX_WORDS], n;
unsigned kernel, m;

Thread &meet(Set awaited, unsigned offer) {
  Thread &thread = threads[self];
  thread.awaited = awaited;
  thread.offer = offer;
  swapcontext(&thread.context, &scheduler);
  return thread;
}

constexpr Set BLOCK = ~0ull;
Thread &meet_in_warp(unsigned mask, unsigned offer) { return meet(Set(mask) << self / 32 * 32, offer); }

Set voters(const Thread &thread) {
  Set set = 0;
  for (unsigned i = 0; i < MAX_THREADS; i++)
    if (thread.met >> i & 1 && thread.offers[i]) set |= 1ull << i;
  return set;
}

void hold_meeting(Set awaited) {
  Set members = awaited & live;
  for (unsigned i = 0; i < MAX_THREADS; i++)
    if (members >> i & 1 && threads[i].awaited != awaited) return;
  for (unsigned i = 0; i < MAX_THREADS; i++) {
    if (!(members >> i & 1)) continue;
    threads[i].awaited = 0;
    threads[i].met = members;
    for (unsigned j = 0; j < MAX_THREADS; j++) threads[i].offers[j] = threads[j].offer;
  }
}

void run_thread() {
  kernels[kernel](outputs[0], outputs[1], outputs[2], input, n, m);
  live &= ~(1ull << self);
}

void run_block() {
  unsigned count = blockDim.x * blockDim.y;
  live = ~0ull >> (MAX_THREADS - count);
  for (unsigned i = 0; i < count; i++) {
    Thread &thread = threads[i];
    getcontext(&thread.context);
    thread.context.uc_stack.ss_sp = thread.stack;
    thread.context.uc_stack.ss_size = sizeof thread.stack;
    thread.context.uc_link = &scheduler;
    thread.awaited = 0;
    makecontext(&thread.context, run_thread, 0);
  }
  while (live) {
    for (self = 0; self < count; self++) {
      threadIdx = {self % blockDim.x, self / blockDim.x, 0};
      if (live >> self & 1 && !threads[self].awaited) swapcontext(&scheduler, &threads[self].context);
    }
    for (unsigned i = 0; i < count; i++)
      if (threads[i].awaited) hold_meeting(threads[i].awaited);
  }
}

// The value of lane `source` of the caller's segment, or its own if there is no such lane.
unsigned shuffle(unsigned mask, unsigned value, int source, int width) {
  Thread &thread = meet_in_warp(mask, value);
  int from = int(self) / width * width + source;
  return source < width && from >= int(self) / 32 * 32 ? thread.offers[from] : value;
}
} // namespace shim

void __syncthreads() { shim::meet(shim::BLOCK, 0); }
int __syncthreads_count(int vote) { return __builtin_popcountll(voters(shim::meet(shim::BLOCK, vote))); }
int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
void __syncwarp(unsigned mask = ~0u) { shim::meet_in_warp(mask, 0); }
void __threadfence() {}
void __threadfence_block() {}

unsigned __ballot_sync(unsigned mask, int vote) {
  shim::Set set = voters(shim::meet_in_warp(mask, vote));
  return set >> shim::self / 32 * 32;
}
int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
int __all_sync(unsigned mask, int vote) { return !__any_sync(mask, !vote); }

template <class T> T __shfl_sync(unsigned mask, T value, int lane, int width = 32) {
  return shim::shuffle(mask, value, lane & (width - 1), width);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, int delta, int width = 32) {
  int lane = shim::self % width;
  return shim::shuffle(mask, value, lane < delta ? lane : lane - delta, width);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, int delta, int width = 32) {
  return shim::shuffle(mask, value, shim::self % width + delta, width);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  return shim::shuffle(mask, value, int(shim::self ^ bits) - int(shim::self) / width * width, width);
}

#define ATOMIC_AS(name, result)                                                                                        \
  unsigned name(unsigned *word, unsigned operand) {                                                                    \
    unsigned old = *word;                                                                                              \
    *word = result;                                                                                                    \
    return old;                                                                                                        \
  }
#define ATOMIC(name, result) ATOMIC_AS(name, result) ATOMIC_AS(name##_block, result) ATOMIC_AS(name##_system, result)
ATOMIC(atomicAdd, old + operand)
ATOMIC(atomicOr, old | operand)
ATOMIC(atomicXor, old ^ operand)
ATOMIC(atomicMin, old < operand ? old : operand)
ATOMIC(atomicMax, old > operand ? old : operand)

int min(int a, int b) { return a < b ? a : b; }
int max(int a, int b) { return a > b ? a : b; }
int __popc(unsigned bits) { return __builtin_popcount(bits); }
int __ffs(int bits) { return __builtin_ffs(bits); }
int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

// Each line of input is a launch and the contents of `in`. Each line of output is what that launch left in memory.
int main() {
  using namespace shim;
  unsigned words;
  blockDim.z = gridDim.z = 1;
  while (scanf("%u %u %u %u %u %d %u %u", &kernel, &blockDim.x, &blockDim.y, &gridDim.x, &gridDim.y, &n, &m, &words) == 8) {
    alarm(SECONDS_PER_RUN);
    for (unsigned i = 0; i < words; i++) {
      if (scanf("%d", &input[i]) != 1) return 1;
      for (auto &output : outputs) output[i] = i;
    }
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) run_block();
    for (auto &output : outputs)
      for (unsigned i = 0; i < words; i++) printf("%u ", output[i]);
    puts("");
    fflush(stdout);
  }
}
