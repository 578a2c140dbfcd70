// CUB's loads, stores and exchanges of a tile, in which each thread holds some items.
#pragma once

#include <faial/cub/base.h>

namespace cub {

enum __arrangement { __blocked, __striped, __warp_striped };

// The place in the tile of a thread's item `i`.
template <__arrangement Layout, int Threads, int Items> __device__ int __place(int rank, int i) {
  constexpr int lanes = Threads < 32 ? Threads : 32;
  if constexpr (Layout == __blocked) return rank * Items + i;
  else if constexpr (Layout == __striped) return i * Threads + rank;
  else return rank / lanes * (lanes * Items) + i * lanes + rank % lanes;
}

template <__arrangement Layout, int Threads, class Source, class Value, int Items>
__device__ void __load(int rank, Source source, Value (&items)[Items], int valid = __INT_MAX__) {
  for (int i = 0; i < Items; i++) {
    int place = __place<Layout, Threads, Items>(rank, i);
    if (place < valid) items[i] = source[place];
  }
}
template <__arrangement Layout, int Threads, class Source, class Value, int Items, class Default>
__device__ void __load(int rank, Source source, Value (&items)[Items], int valid, Default otherwise) {
  for (int i = 0; i < Items; i++) items[i] = otherwise;
  __load<Layout, Threads>(rank, source, items, valid);
}
template <__arrangement Layout, int Threads, class Target, class Value, int Items>
__device__ void __store(int rank, Target target, Value (&items)[Items], int valid = __INT_MAX__) {
  for (int i = 0; i < Items; i++) {
    int place = __place<Layout, Threads, Items>(rank, i);
    if (place < valid) target[place] = items[i];
  }
}

#define __FAIAL_DIRECT(name, layout, ...)                                                                              \
  template <int Threads __VA_ARGS__, class Source, class Value, int Items, class... Guard>                             \
  __device__ void LoadDirect##name(int rank, Source source, Value (&items)[Items], Guard... guard) {                   \
    __load<layout, Threads>(rank, source, items, guard...);                                                            \
  }                                                                                                                    \
  template <int Threads __VA_ARGS__, class Target, class Value, int Items, class... Guard>                             \
  __device__ void StoreDirect##name(int rank, Target target, Value (&items)[Items], Guard... guard) {                  \
    __store<layout, Threads>(rank, target, items, guard...);                                                           \
  }
__FAIAL_DIRECT(Blocked, __blocked, = 32)
__FAIAL_DIRECT(Striped, __striped)
__FAIAL_DIRECT(WarpStriped, __warp_striped, = 32)

template <class Value, int DimX, int Items, bool TimeSliced = false, int DimY = 1, int DimZ = 1, int = 0>
struct BlockExchange {
  static constexpr int __threads = DimX * DimY * DimZ;
  struct TempStorage { __slots<Value, __threads * Items> tile; };
  __FAIAL_COLLECTIVE(BlockExchange)

  template <__arrangement Layout, class Output> __device__ void __gather(Output (&results)[Items]) {
    if constexpr (TimeSliced) __faial_gap("a time-sliced exchange of CUB");
    __load<Layout, __threads>(__rank<DimX, DimY, DimZ>(), &__storage->tile[0], results);
  }
  // An exchange that stays inside each warp waits only for the warp.
  template <__arrangement From, __arrangement To, class Output>
  __device__ void __exchange(Value (&items)[Items], Output (&results)[Items]) {
    int rank = __rank<DimX, DimY, DimZ>();
    __store<From, __threads>(rank, &__storage->tile[0], items);
    if constexpr (From == __warp_striped || To == __warp_striped) __faial_warp_barrier(__warp_mask<__threads>(rank));
    else __syncthreads();
    __gather<To>(results);
  }

#define __FAIAL_EXCHANGE(name, from, to)                                                                               \
  template <class Output> __device__ void name(Value (&items)[Items], Output (&results)[Items]) {                      \
    __exchange<from, to>(items, results);                                                                              \
  }                                                                                                                    \
  __device__ void name(Value (&items)[Items]) { __exchange<from, to>(items, items); }
  __FAIAL_EXCHANGE(StripedToBlocked, __striped, __blocked)
  __FAIAL_EXCHANGE(BlockedToStriped, __blocked, __striped)
  __FAIAL_EXCHANGE(WarpStripedToBlocked, __warp_striped, __blocked)
  __FAIAL_EXCHANGE(BlockedToWarpStriped, __blocked, __warp_striped)

#define __FAIAL_SCATTER(name, to)                                                                                      \
  template <class Output, class Place>                                                                                 \
  __device__ void name(Value(&items)[Items], Output(&results)[Items], Place(&places)[Items]) {                         \
    for (int i = 0; i < Items; i++) __storage->tile[places[i]] = items[i];                                             \
    __syncthreads();                                                                                                   \
    __gather<to>(results);                                                                                             \
  }                                                                                                                    \
  template <class Place> __device__ void name(Value(&items)[Items], Place(&places)[Items]) {                           \
    name(items, items, places);                                                                                        \
  }
  __FAIAL_SCATTER(ScatterToBlocked, __blocked)
  __FAIAL_SCATTER(ScatterToStriped, __striped)
};

enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

// What an algorithm of either list does. Only one that transposes uses the storage.
template <int Algorithm, class Value, int DimX, int Items, int DimY, int DimZ> struct __transfer {
  static constexpr bool transposes = Algorithm >= BLOCK_LOAD_TRANSPOSE;
  static constexpr __arrangement in_memory = Algorithm >= BLOCK_LOAD_WARP_TRANSPOSE          ? __warp_striped
                                             : transposes || Algorithm == BLOCK_LOAD_STRIPED ? __striped
                                                                                             : __blocked;
  typedef BlockExchange<Value, DimX, Items, Algorithm == BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, DimY, DimZ> Exchange;
  typedef typename __faial_choose<transposes, typename Exchange::TempStorage, NullType>::type Storage;
};

template <class Value, int DimX, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int DimY = 1,
          int DimZ = 1, int = 0>
struct BlockLoad {
  typedef __transfer<Algorithm, Value, DimX, Items, DimY, DimZ> Plan;
  struct TempStorage { typename Plan::Storage exchange; };
  __FAIAL_COLLECTIVE(BlockLoad)

  template <class Source, class... Guard> __device__ void Load(Source source, Value (&items)[Items], Guard... guard) {
    __load<Plan::in_memory, DimX * DimY * DimZ>(__rank<DimX, DimY, DimZ>(), source, items, guard...);
    if constexpr (Plan::transposes) {
      typename Plan::Exchange(__storage->exchange).template __exchange<Plan::in_memory, __blocked>(items, items);
    }
  }
};

template <class Value, int DimX, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int DimY = 1,
          int DimZ = 1, int = 0>
struct BlockStore {
  typedef __transfer<Algorithm, Value, DimX, Items, DimY, DimZ> Plan;
  struct TempStorage {
    typename Plan::Storage exchange;
    int valid;
  };
  __FAIAL_COLLECTIVE(BlockStore)

  template <class Target, class... Guard> __device__ void Store(Target target, Value (&items)[Items], Guard... guard) {
    if constexpr (Plan::transposes) {
      typename Plan::Exchange(__storage->exchange).template __exchange<__blocked, Plan::in_memory>(items, items);
      if constexpr (sizeof...(Guard) > 0) {
        // CUB passes the count through the storage. A thread keeps its own copy, whose value the prover knows.
        if (__rank<DimX, DimY, DimZ>() == 0) __storage->valid = (guard, ...);
        __syncthreads();
        [[maybe_unused]] int valid = __storage->valid;
      }
    }
    __store<Plan::in_memory, DimX * DimY * DimZ>(__rank<DimX, DimY, DimZ>(), target, items, guard...);
  }
};

} // namespace cub
