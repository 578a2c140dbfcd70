// PyTorch's grid-stride loop.
#pragma once

#include <ATen/ATen.h>

#define CUDA_KERNEL_LOOP_TYPE(i, count, Index)                                                                         \
  for (Index i = (Index)blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += (Index)blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, count) CUDA_KERNEL_LOOP_TYPE(i, count, int)

namespace at::cuda::detail {
constexpr int CUDA_NUM_THREADS = 1024;
inline int GET_BLOCKS(int64_t count, int64_t threads = CUDA_NUM_THREADS) { return (count - 1) / threads + 1; }
} // namespace at::cuda::detail
