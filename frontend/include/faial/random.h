// Device random numbers. A draw reads and writes its generator's state, and gives an unknown value.
#pragma once

#include <faial/make_vectors.h>

// Only the size of a state matters, and that two are apart.
#define __FAIAL_GENERATOR(name, words)                                                                                 \
  struct name { unsigned long long word; unsigned long long rest[words - 1]; };                                        \
  typedef name name##_t;
__FAIAL_GENERATOR(curandStateXORWOW, 6)
__FAIAL_GENERATOR(curandStateMRG32k3a, 6)
__FAIAL_GENERATOR(curandStatePhilox4_32_10, 8)
__FAIAL_GENERATOR(curandStateSobol32, 17)
__FAIAL_GENERATOR(curandStateScrambledSobol32, 17)
__FAIAL_GENERATOR(curandStateSobol64, 67)
__FAIAL_GENERATOR(curandStateScrambledSobol64, 67)
typedef curandStateXORWOW curandState, curandState_t;

// One of these serves a whole block: a draw uses a word for each thread, and holds barriers.
typedef struct curandStateMtgp32 { unsigned words[1024]; } curandStateMtgp32_t;

template <class State> __device__ void __faial_advance(State *state) {
  state->word ^= __faial_havoc<unsigned long long>("a random number");
}
__device__ inline void __faial_advance(curandStateMtgp32 *state) {
  state->words[__faial_thread_rank()] ^= __faial_havoc<unsigned>("a random number");
  __syncthreads();
}

// The state is the last argument.
template <class State> __device__ void __faial_seed(State *state) {
  state->word = __faial_havoc<unsigned long long>("a random number");
}
template <class First, class Second, class... Rest> __device__ void __faial_seed(First, Second second, Rest... rest) {
  __faial_seed(second, rest...);
}
template <class... Arguments> __device__ void curand_init(Arguments... arguments) { __faial_seed(arguments...); }
template <class State> __device__ void skipahead(unsigned long long, State *state) { __faial_advance(state); }
template <class State> __device__ void skipahead_sequence(unsigned long long, State *state) { __faial_advance(state); }

#define __FAIAL_DRAW(name, Value)                                                                                      \
  template <class State, class... Parameters> __device__ Value name(State *state, Parameters...) {                     \
    __faial_advance(state);                                                                                            \
    return __faial_havoc<Value>("a random number");                                                                    \
  }
#define __FAIAL_DISTRIBUTION(name)                                                                                     \
  __FAIAL_DRAW(name, float)                                                                                            \
  __FAIAL_DRAW(name##2, float2)                                                                                        \
  __FAIAL_DRAW(name##4, float4)                                                                                        \
  __FAIAL_DRAW(name##_double, double)                                                                                  \
  __FAIAL_DRAW(name##2_double, double2)                                                                                \
  __FAIAL_DRAW(name##4_double, double4)
__FAIAL_DRAW(curand, unsigned)
__FAIAL_DRAW(curand4, uint4)
__FAIAL_DRAW(curand_poisson, unsigned)
__FAIAL_DRAW(curand_poisson4, uint4)
__FAIAL_DISTRIBUTION(curand_uniform)
__FAIAL_DISTRIBUTION(curand_normal)
__FAIAL_DISTRIBUTION(curand_log_normal)
