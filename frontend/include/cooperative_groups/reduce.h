// Reductions over a group. They trade values, and order no memory.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

#define __FAIAL_GROUP_OP(name, op, ...)                                                                                \
  template <class Value> struct name {                                                                                 \
    __device__ Value operator()(Value x, Value y) const { return __VA_ARGS__; }                                        \
  };                                                                                                                   \
  template <unsigned Size, class Parent, class Value>                                                                  \
  __device__ __faial_number<Value> reduce(const thread_block_tile<Size, Parent> &tile, Value value, name<Value>) {     \
    return __faial_reduce(op, tile.__mask(), value);                                                                   \
  }
__FAIAL_GROUP_OP(plus, __faial_add, x + y)
__FAIAL_GROUP_OP(less, __faial_min, y < x ? y : x)
__FAIAL_GROUP_OP(greater, __faial_max, x < y ? y : x)
__FAIAL_GROUP_OP(bit_and, __faial_and, x & y)
__FAIAL_GROUP_OP(bit_or, __faial_or, x | y)
__FAIAL_GROUP_OP(bit_xor, __faial_xor, x ^ y)

template <unsigned Size, class Parent, class Value, class Op>
__device__ Value reduce(const thread_block_tile<Size, Parent> &tile, Value value, Op op) {
  return tile.shfl(__faial_segment_reduce<Size>(tile.__mask(), value, op, Size), 0);
}
template <class Value, class Op> __device__ Value reduce(const coalesced_group &group, Value value, Op) {
  return group.__unknown(value);
}

} // namespace cooperative_groups
