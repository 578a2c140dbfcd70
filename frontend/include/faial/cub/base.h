// What CUB's collectives share: operators, storage and thread utilities.
#pragma once

#include <cuda/std/functional>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda_bf16.h>
#include <faial/shuffle_any.h>
#include <stdint.h>

#define CUB_VERSION 200302
#define CUB_PTX_WARP_THREADS 32
#define CUB_MIN(a, b) ((b) < (a) ? (b) : (a))
#define CUB_MAX(a, b) ((b) > (a) ? (b) : (a))

namespace cub {

struct NullType {};
template <class KeyType, class ValueType> struct KeyValuePair {
  typedef KeyType Key;
  typedef ValueType Value;
  Key key;
  Value value;

  KeyValuePair() = default;
  __FAIAL_BOTH KeyValuePair(Key key, Value value) : key(key), value(value) {}
};

#define __FAIAL_CUB_OP(name, ...)                                                                                      \
  struct name {                                                                                                        \
    template <class Value> __FAIAL_BOTH Value operator()(Value a, __faial_same<Value> b) const { return __VA_ARGS__; } \
  };
__FAIAL_CUB_OP(Sum, a + b)
__FAIAL_CUB_OP(Min, b < a ? b : a)
__FAIAL_CUB_OP(Max, a < b ? b : a)
__FAIAL_CUB_OP(ArgMin, (b.value < a.value) | ((b.value == a.value) & (b.key < a.key)) ? b : a)
__FAIAL_CUB_OP(ArgMax, (b.value > a.value) | ((b.value == a.value) & (b.key < a.key)) ? b : a)

// An array that runs no constructor, so that it may be `__shared__`.
template <class Value, int Count, bool = __is_trivially_constructible(Value)> struct __slots {
  Value items[Count];
  __device__ Value &operator[](int i) { return items[i]; }
};
template <class Value, int Count> struct __slots<Value, Count, false> {
  alignas(Value) char bytes[Count * sizeof(Value)];
  __device__ Value &operator[](int i) { return ((Value *)bytes)[i]; }
};
template <class Value> struct Uninitialized {
  __slots<Value, 1> storage;
  __device__ Value &Alias() { return storage[0]; }
};

// The constructors of a collective: with the caller's storage, or with storage of its own.
#define __FAIAL_COLLECTIVE(name)                                                                                       \
  TempStorage *__storage;                                                                                              \
  __device__ name(TempStorage &storage) : __storage(&storage) {}                                                       \
  __device__ name() : __storage(__own_storage()) {}                                                                    \
  static __device__ TempStorage *__own_storage() {                                                                     \
    __shared__ TempStorage storage;                                                                                    \
    return &storage;                                                                                                   \
  }

// CUB takes the block's shape from its template arguments, not from `blockDim`.
template <int DimX, int DimY, int DimZ> __device__ int __rank() {
  if constexpr (DimY * DimZ == 1) {
    return threadIdx.x;
  } else {
    // Copies, which count as the kernel's own mention of these axes.
    dim3 place(threadIdx.x, threadIdx.y, DimZ > 1 ? threadIdx.z : 0);
    return place.x + DimX * (place.y + DimY * place.z);
  }
}
// The lanes that exist in the warp of thread `rank`.
template <int Threads> __device__ unsigned __warp_mask(int rank) {
  return (Threads % 32 == 0) | (rank < Threads / 32 * 32) ? 0xffffffff : (1u << Threads % 32) - 1;
}

__device__ inline unsigned LaneId() { return __faial_lane(); }
template <int Width, class Value> __device__ Value ShuffleIndex(Value value, int source, unsigned mask) {
  return __faial_shuffle_any(mask, value, __faial_lane_at(source, Width));
}
template <int Width, class Value> __device__ Value ShuffleUp(Value value, int delta, int first, unsigned mask) {
  int lane = __faial_lane();
  return __faial_shuffle_any(mask, value, lane % Width - delta >= first ? lane - delta : lane);
}
template <int Width, class Value> __device__ Value ShuffleDown(Value value, int delta, int last, unsigned mask) {
  int lane = __faial_lane();
  return __faial_shuffle_any(mask, value, lane % Width + delta <= last ? lane + delta : lane);
}

template <class Value, int Items, class Op> __device__ Value __fold(Value (&items)[Items], Op &op) {
  Value total = items[0];
  for (int i = 1; i < Items; i++) total = op(total, items[i]);
  return total;
}

} // namespace cub
