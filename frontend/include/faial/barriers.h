// Barriers and fences. The plain ones are macros, so that each is a statement at the place where it is written.
#pragma once

#define __syncthreads() __faial_barrier(__faial_block)
#define __threadfence_block() __faial_fence(__faial_block)
#define __threadfence() __faial_fence(__faial_grid)
#define __threadfence_system() __faial_fence(__faial_grid)

__FAIAL_WEAK int __syncthreads_count(int vote) { return __faial_barrier_count(vote != 0); }
__FAIAL_WEAK int __syncthreads_or(int vote) { return __faial_barrier_count(vote != 0) != 0; }
__FAIAL_WEAK int __syncthreads_and(int vote) { return __faial_barrier_count(vote == 0) == 0; }
__FAIAL_WEAK void __syncwarp(unsigned mask = 0xffffffff) { __faial_warp_barrier(mask); }

__FAIAL_WEAK void __nanosleep(unsigned) {}
__FAIAL_WEAK long clock() { return __faial_havoc<long>("the result of `clock`"); }
__FAIAL_WEAK long long clock64() { return __faial_havoc<long long>("the result of `clock64`"); }
