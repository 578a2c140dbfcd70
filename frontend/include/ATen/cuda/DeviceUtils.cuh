// PyTorch's names for the warp functions.
#pragma once

#include <ATen/ATen.h>

#define __FAIAL_TORCH_SHUFFLE(name, function)                                                                          \
  template <class Value> __device__ Value name(Value value, unsigned operand, int width = 32, unsigned mask = ~0u) {   \
    return function(mask, value, operand, width);                                                                      \
  }
__FAIAL_TORCH_SHUFFLE(WARP_SHFL, __shfl_sync)
__FAIAL_TORCH_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync)
__FAIAL_TORCH_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync)
__FAIAL_TORCH_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync)
__FAIAL_WEAK unsigned WARP_BALLOT(int vote, unsigned mask = ~0u) { return __ballot_sync(mask, vote); }
__FAIAL_WEAK void WARP_SYNC(unsigned mask = ~0u) { __syncwarp(mask); }
__FAIAL_WEAK unsigned ACTIVE_MASK() { return __activemask(); }
template <class Value> __device__ Value doLdg(const Value *address) { return *address; }
