// PyTorch's helpers for kernels: atomics, shuffles and loops.
#pragma once

#include <faial/torch/scalars.h>

__FAIAL_WEAK c10::Half atomicAdd(c10::Half *address, c10::Half value) {
  return atomicAdd((__half *)address, value.operator __half());
}
__FAIAL_WEAK c10::BFloat16 atomicAdd(c10::BFloat16 *address, c10::BFloat16 value) {
  return atomicAdd((__nv_bfloat16 *)address, value.operator __nv_bfloat16());
}

#define __FAIAL_TORCH_ATOMIC(name, function)                                                                           \
  template <class Value> __device__ Value name(Value *address, __faial_same<Value> value) {                            \
    return function(address, value);                                                                                   \
  }
__FAIAL_TORCH_ATOMIC(gpuAtomicAdd, atomicAdd)
__FAIAL_TORCH_ATOMIC(gpuAtomicAddNoReturn, atomicAdd)
__FAIAL_TORCH_ATOMIC(gpuAtomicMin, atomicMin)
__FAIAL_TORCH_ATOMIC(gpuAtomicMax, atomicMax)

template <class Value> __FAIAL_BOTH Value THCCeilDiv(Value a, Value b) { return (a + b - 1) / b; }
namespace at {
template <class Value> __FAIAL_BOTH Value ceil_div(Value a, Value b) { return (a + b - 1) / b; }
template <class Value> __FAIAL_BOTH Value round_up(Value a, Value b) { return ceil_div(a, b) * b; }
namespace cuda {
template <class Value> __FAIAL_BOTH Value ATenCeilDiv(Value a, Value b) { return (a + b - 1) / b; }
} // namespace cuda
} // namespace at

#define CUDA_KERNEL_ASSERT(condition) __faial_assert(static_cast<bool>(condition))
