// CUB's reductions. Only the first thread gets the result.
#pragma once

#include <faial/cub/base.h>

namespace cub {

template <class Value, int Width = 32, int = 0> struct WarpReduce {
  struct TempStorage { char unused; };

  __device__ WarpReduce(TempStorage &) {}
  template <class Op> __device__ Value Reduce(Value value, Op op, int valid = Width) {
    if constexpr (32 % Width != 0) __faial_gap("a logical warp whose size is not a power of two");
    return __faial_segment_reduce<Width>(__faial_segment_mask(Width), value, op, __faial_minimum(valid, Width));
  }
  __device__ Value Sum(Value value, int valid = Width) { return Reduce(value, cub::Sum(), valid); }
};

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };

template <class Value, int DimX, BlockReduceAlgorithm Algorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int DimY = 1,
          int DimZ = 1, int = 0>
struct BlockReduce {
  static constexpr int __threads = DimX * DimY * DimZ;
  static constexpr bool __raking = Algorithm != BLOCK_REDUCE_WARP_REDUCTIONS;
  struct TempStorage { __slots<Value, __raking ? __threads : (__threads + 31) / 32> partial; };
  __FAIAL_COLLECTIVE(BlockReduce)

  template <class Op> __device__ Value Reduce(Value value, Op op, int valid = __threads) {
    int rank = __rank<DimX, DimY, DimZ>();
    valid = __faial_minimum(valid, __threads);
    if constexpr (__raking && __threads > 32) {
      // Every thread stores its value, and the first warp reads them. As in CUB, a thread's slot is not the one that it
      // has in another collective's storage.
      __storage->partial[(rank + __threads - 1) % __threads] = value;
      __syncthreads();
      if (rank < 32) {
        value = __storage->partial[__threads - 1];
        for (int i = 1; i < valid; i++) value = op(value, __storage->partial[i - 1]);
        if (rank != 0) value = __faial_havoc<Value>("a reduction's result in another thread than the first");
      }
    } else {
      value = __faial_segment_reduce<32>(__warp_mask<__threads>(rank), value, op,
                                         __faial_minimum(valid - rank / 32 * 32, 32));
      if constexpr (!__raking) {
        if (rank % 32 == 0) __storage->partial[rank / 32] = value;
        __syncthreads();
        if (rank == 0) {
          for (int warp = 1; warp < (__threads + 31) / 32; warp++) {
            if (warp * 32 < valid) value = op(value, __storage->partial[warp]);
          }
        }
      }
    }
    return value;
  }
  template <int Items, class Op> __device__ Value Reduce(Value (&items)[Items], Op op) {
    return Reduce(__fold(items, op), op);
  }
  __device__ Value Sum(Value value, int valid = __threads) { return Reduce(value, cub::Sum(), valid); }
  template <int Items> __device__ Value Sum(Value (&items)[Items]) { return Reduce(items, cub::Sum()); }
};

} // namespace cub
