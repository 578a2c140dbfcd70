// CUB's prefix scans.
#pragma once

#include <faial/cub/base.h>

namespace cub {

template <class Value, int Width = 32, int = 0> struct WarpScan {
  struct TempStorage { char unused; };

  __device__ WarpScan(TempStorage &) {}
  __device__ Value Broadcast(Value value, unsigned source) { return ShuffleIndex<Width>(value, source, __mask()); }

  template <class Op> __device__ void InclusiveScan(Value value, Value &result, Op op) {
    result = __faial_segment_scan<Width>(__mask(), value, op);
  }
  template <class Op> __device__ void InclusiveScan(Value value, Value &result, Op op, Value &total) {
    InclusiveScan(value, result, op);
    total = Broadcast(result, Width - 1);
  }
  template <class Op> __device__ void ExclusiveScan(Value value, Value &result, Value initial, Op op, Value &total) {
    InclusiveScan(value, value, op, total);
    Value earlier = ShuffleUp<Width>(value, 1, 0, __mask());
    result = __faial_lane() % Width == 0 ? initial : Value(op(initial, earlier));
  }
  template <class Op> __device__ void ExclusiveScan(Value value, Value &result, Value initial, Op op) {
    Value total;
    ExclusiveScan(value, result, initial, op, total);
  }
  template <class... Total> __device__ void InclusiveSum(Value value, Value &result, Total &...total) {
    InclusiveScan(value, result, Sum(), total...);
  }
  template <class... Total> __device__ void ExclusiveSum(Value value, Value &result, Total &...total) {
    ExclusiveScan(value, result, Value(), Sum(), total...);
  }

  static __device__ unsigned __mask() {
    if constexpr (32 % Width != 0) __faial_gap("a logical warp whose size is not a power of two");
    return __faial_segment_mask(Width);
  }
};

enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

// The optional last argument of each scan is either a variable for the total, or a callback that the first warp
// calls with the total to get a prefix for the whole block.
template <class Value, int DimX, BlockScanAlgorithm Algorithm = BLOCK_SCAN_RAKING, int DimY = 1, int DimZ = 1, int = 0>
struct BlockScan {
  static constexpr int __threads = DimX * DimY * DimZ, __warps = (__threads + 31) / 32;
  static constexpr bool __raking = Algorithm != BLOCK_SCAN_WARP_SCANS || __threads % 32 != 0;
  struct TempStorage {
    __slots<Value, __raking ? __threads : 1> by_thread;
    __slots<Value, __warps> by_warp;
    __slots<Value, 1> seed;
  };
  __FAIAL_COLLECTIVE(BlockScan)

  // What comes before a thread's items, if anything does.
  struct __prefix {
    Value value;
    bool exists;
    template <class Op> __device__ Value then(Value next, Op &op) { return exists ? Value(op(value, next)) : next; }
  };

  template <class Op> __device__ __prefix __across(Value own, Op &op, Value &total) {
    int rank = __rank<DimX, DimY, DimZ>();
    unsigned mask = __warp_mask<__threads>(rank);
    Value inclusive = __faial_segment_scan<32>(mask, own, op);
    __prefix prefix = {ShuffleUp<32>(inclusive, 1, 0, mask), rank != 0};
    if constexpr (__raking && __warps == 1) {
      total = ShuffleIndex<32>(inclusive, __threads - 1, mask);
    } else {
      // As in CUB, a thread's slot is not the one that it has in another collective's storage.
      int slot = __threads - 1 - rank;
      if constexpr (__raking) __storage->by_thread[slot] = own;
      if ((rank % 32 == 31) | (rank == __threads - 1)) __storage->by_warp[rank / 32] = inclusive;
      __syncthreads();
      total = __storage->by_warp[0];
      for (int warp = 1; warp < __warps; warp++) {
        if (warp == rank / 32) prefix.value = rank % 32 == 0 ? total : Value(op(total, prefix.value));
        total = op(total, __storage->by_warp[warp]);
      }
      if constexpr (__raking) {
        __storage->by_thread[slot] = prefix.value;
        __syncthreads();
        prefix.value = __storage->by_thread[slot];
      }
    }
    return prefix;
  }

  template <class Op> static __device__ __prefix __seeded(Value seed, __prefix prefix, Op &op) {
    return __prefix{prefix.exists ? Value(op(seed, prefix.value)) : seed, true};
  }
  template <class Op> __device__ __prefix __before(Value own, Op &op) {
    Value total;
    return __across(own, op, total);
  }
  template <class Op> __device__ __prefix __before(Value own, Op &op, Value &total) {
    Value sum;
    __prefix prefix = __across(own, op, sum);
    total = sum;
    return prefix;
  }
  template <class Op, class Callback> __device__ __prefix __before(Value own, Op &op, Callback &callback) {
    int rank = __rank<DimX, DimY, DimZ>();
    Value total;
    __prefix prefix = __across(own, op, total);
    if constexpr (__raking && __warps == 1) {
      return __seeded(ShuffleIndex<32>(Value(callback(total)), 0, __warp_mask<__threads>(rank)), prefix, op);
    } else {
      if (rank < 32) {
        Value seed = callback(total);
        if (rank == 0) __storage->seed[0] = seed;
      }
      __syncthreads();
      return __seeded(__storage->seed[0], prefix, op);
    }
  }

  template <bool Inclusive, int Items, class Op>
  static __device__ void __spread(__prefix prefix, Value (&items)[Items], Value (&results)[Items], Op &op) {
    for (int i = 0; i < Items; i++) {
      Value next = prefix.then(items[i], op);
      results[i] = Inclusive ? next : prefix.value;
      prefix = __prefix{next, true};
    }
  }

  template <class Op, class... Last> __device__ void InclusiveScan(Value value, Value &result, Op op, Last &...last) {
    result = __before(value, op, last...).then(value, op);
  }
  template <int Items, class Op, class... Last>
  __device__ void InclusiveScan(Value (&items)[Items], Value (&results)[Items], Op op, Last &...last) {
    __spread<true>(__before(__fold(items, op), op, last...), items, results, op);
  }
  template <class Op, class... Last>
  __device__ void ExclusiveScan(Value value, Value &result, Value initial, Op op, Last &...last) {
    result = __seeded(initial, __before(value, op, last...), op).value;
  }
  template <int Items, class Op, class... Last>
  __device__ void ExclusiveScan(Value (&items)[Items], Value (&results)[Items], Value initial, Op op, Last &...last) {
    __spread<false>(__seeded(initial, __before(__fold(items, op), op, last...), op), items, results, op);
  }
  template <class Op, class Callback, class = __faial_if<!__is_convertible(Op, Value)>>
  __device__ void ExclusiveScan(Value value, Value &result, Op op, Callback &callback) {
    result = __before(value, op, callback).value;
  }
  template <int Items, class Op, class Callback, class = __faial_if<!__is_convertible(Op, Value)>>
  __device__ void ExclusiveScan(Value (&items)[Items], Value (&results)[Items], Op op, Callback &callback) {
    __spread<false>(__before(__fold(items, op), op, callback), items, results, op);
  }
  template <class Input, class Output, class... Last>
  __device__ void InclusiveSum(Input &&input, Output &output, Last &...last) {
    InclusiveScan(input, output, Sum(), last...);
  }
  template <class Input, class Output, class... Last>
  __device__ void ExclusiveSum(Input &&input, Output &output, Last &...last) {
    ExclusiveScan(input, output, Value(), Sum(), last...);
  }
};

} // namespace cub
