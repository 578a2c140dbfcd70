// CUB's sort of a tile. Between two barriers one thread does the work, so that the prover sees no scatter.
#pragma once

#include <faial/cub/load_store.h>
#include <faial/cub/scan.h>

namespace cub {

// Bits `begin` to `end` of the unsigned number that is ordered as the key is.
template <class Key> __device__ unsigned long __digits(Key key, int begin, int end) {
  constexpr unsigned long sign = 1UL << (sizeof(Key) * 8 - 1);
  unsigned long bits = 0;
  __faial_copy(&bits, &key, sizeof key);
  if constexpr (!__is_integral(Key)) bits = bits > sign ? ~bits : bits | sign;
  else if constexpr (__is_signed(Key)) bits ^= sign;
  return end > begin ? (bits & ~0UL >> (64 - end)) >> begin : 0;
}

template <class Key, int DimX, int Items, class Value = NullType, int RadixBits = 4, bool Memoize = true,
          BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, cudaSharedMemConfig = cudaSharedMemBankSizeFourByte, int DimY = 1,
          int DimZ = 1, int = 0>
struct BlockRadixSort {
  static constexpr int __threads = DimX * DimY * DimZ, __count = __threads * Items;
  static constexpr bool __paired = !__is_same(Value, NullType);
  struct TempStorage {
    __slots<Key, __count> keys;
    __slots<Value, __paired ? __count : 1> values;
  };
  __FAIAL_COLLECTIVE(BlockRadixSort)

  template <class Item> static __device__ void __swap(Item &a, Item &b) {
    Item first = a;
    a = b;
    b = first;
  }
  template <bool Descending> __device__ void __insertion_sort(int begin, int end) {
    for (int next = 1; next < __count; next++) {
      for (int i = next; i > 0; i--) {
        unsigned long left = __digits(__storage->keys[i - 1], begin, end),
                      right = __digits(__storage->keys[i], begin, end);
        if (Descending ? left >= right : left <= right) break;
        __swap(__storage->keys[i - 1], __storage->keys[i]);
        if constexpr (__paired) __swap(__storage->values[i - 1], __storage->values[i]);
      }
    }
  }
  template <bool Descending, __arrangement Layout, class... Values>
  __device__ void __sort(int begin, int end, Key (&keys)[Items], Values &...values) {
    int rank = __rank<DimX, DimY, DimZ>();
    // CUB counts digits all over the storage, so no thread's part of it is safe from an earlier or a later use.
    if (rank == __threads - 1) __faial_fill(__storage, 0, sizeof(TempStorage));
    __syncthreads();
    __store<__blocked, __threads>(rank, &__storage->keys[0], keys);
    (__store<__blocked, __threads>(rank, &__storage->values[0], values), ...);
    __syncthreads();
    if (rank == 0) __insertion_sort<Descending>(begin, end);
    __syncthreads();
    keys[0] = __storage->keys[0];
    __load<Layout, __threads>(rank, &__storage->keys[0], keys);
    (__load<Layout, __threads>(rank, &__storage->values[0], values), ...);
  }

#define __FAIAL_SORT(name, descending, layout)                                                                         \
  __device__ void name(Key (&keys)[Items], int begin = 0, int end = sizeof(Key) * 8) {                                 \
    __sort<descending, layout>(begin, end, keys);                                                                      \
  }                                                                                                                    \
  __device__ void name(Key (&keys)[Items], Value (&values)[Items], int begin = 0, int end = sizeof(Key) * 8) {         \
    __sort<descending, layout>(begin, end, keys, values);                                                              \
  }
  __FAIAL_SORT(Sort, false, __blocked)
  __FAIAL_SORT(SortDescending, true, __blocked)
  __FAIAL_SORT(SortBlockedToStriped, false, __striped)
  __FAIAL_SORT(SortDescendingBlockedToStriped, true, __striped)
};

} // namespace cub
