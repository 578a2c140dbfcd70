// CUB's device-wide algorithms, which the host calls. Declared only.
#pragma once

#include <faial/cub/base.h>

namespace cub {

template <class Value> struct DoubleBuffer {
  Value *d_buffers[2];
  int selector;

  DoubleBuffer();
  DoubleBuffer(Value *current, Value *alternate);
  Value *Current();
  Value *Alternate();
};

struct DeviceReduce {
  __FAIAL_HOST_API(static cudaError_t, Reduce)
  __FAIAL_HOST_API(static cudaError_t, Sum)
  __FAIAL_HOST_API(static cudaError_t, Min)
  __FAIAL_HOST_API(static cudaError_t, Max)
  __FAIAL_HOST_API(static cudaError_t, ArgMin)
  __FAIAL_HOST_API(static cudaError_t, ArgMax)
};
struct DeviceScan {
  __FAIAL_HOST_API(static cudaError_t, InclusiveSum)
  __FAIAL_HOST_API(static cudaError_t, ExclusiveSum)
  __FAIAL_HOST_API(static cudaError_t, InclusiveScan)
  __FAIAL_HOST_API(static cudaError_t, ExclusiveScan)
};
struct DeviceRadixSort {
  __FAIAL_HOST_API(static cudaError_t, SortKeys)
  __FAIAL_HOST_API(static cudaError_t, SortKeysDescending)
  __FAIAL_HOST_API(static cudaError_t, SortPairs)
  __FAIAL_HOST_API(static cudaError_t, SortPairsDescending)
};
struct DeviceSelect {
  __FAIAL_HOST_API(static cudaError_t, If)
  __FAIAL_HOST_API(static cudaError_t, Flagged)
  __FAIAL_HOST_API(static cudaError_t, Unique)
};
struct DeviceRunLengthEncode {
  __FAIAL_HOST_API(static cudaError_t, Encode)
};
typedef DeviceReduce DeviceSegmentedReduce;
typedef DeviceRadixSort DeviceSegmentedRadixSort, DeviceSegmentedSort, DeviceMergeSort;

} // namespace cub
