// The atomic functions, for every arithmetic type and scope.
#pragma once

#define __FAIAL_ATOMIC(name, op, scope)                                                                                \
  template <class Value> __device__ Value name(volatile Value *address, __faial_number<Value> operand) {               \
    return __faial_atomic(op, scope, (Value *)address, operand);                                                       \
  }

#define __FAIAL_ATOMICS(suffix, scope)                                                                                 \
  __FAIAL_ATOMIC(atomicAdd##suffix, __faial_add, scope)                                                                \
  __FAIAL_ATOMIC(atomicSub##suffix, __faial_sub, scope)                                                                \
  __FAIAL_ATOMIC(atomicMin##suffix, __faial_min, scope)                                                                \
  __FAIAL_ATOMIC(atomicMax##suffix, __faial_max, scope)                                                                \
  __FAIAL_ATOMIC(atomicAnd##suffix, __faial_and, scope)                                                                \
  __FAIAL_ATOMIC(atomicOr##suffix, __faial_or, scope)                                                                  \
  __FAIAL_ATOMIC(atomicXor##suffix, __faial_xor, scope)                                                                \
  __FAIAL_ATOMIC(atomicExch##suffix, __faial_exchange, scope)                                                          \
  __FAIAL_ATOMIC(atomicInc##suffix, __faial_increment, scope)                                                          \
  __FAIAL_ATOMIC(atomicDec##suffix, __faial_decrement, scope)                                                          \
  template <class Value>                                                                                               \
  __device__ Value atomicCAS##suffix(volatile Value *address, __faial_number<Value> expected,                          \
                                     __faial_number<Value> desired) {                                                  \
    return __faial_atomic_cas(scope, (Value *)address, expected, desired);                                             \
  }

__FAIAL_ATOMICS(, __faial_grid)
__FAIAL_ATOMICS(_block, __faial_block)
__FAIAL_ATOMICS(_system, __faial_grid)
