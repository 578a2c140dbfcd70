// Scans over a group.
#pragma once

#include <cooperative_groups/reduce.h>

namespace cooperative_groups {

template <unsigned Size, class Parent, class Value, class Op = plus<Value>>
__device__ Value inclusive_scan(const thread_block_tile<Size, Parent> &tile, Value value, Op op = Op()) {
  return __faial_segment_scan<Size>(tile.__mask(), value, op);
}
template <unsigned Size, class Parent, class Value, class Op = plus<Value>>
__device__ Value exclusive_scan(const thread_block_tile<Size, Parent> &tile, Value value, Op op = Op()) {
  Value earlier = tile.shfl_up(inclusive_scan(tile, value, op), 1);
  return tile.thread_rank() == 0 ? Value() : earlier;
}
template <class Value, class... Op> __device__ Value inclusive_scan(const coalesced_group &group, Value value, Op...) {
  return group.__unknown(value);
}
template <class Value, class... Op> __device__ Value exclusive_scan(const coalesced_group &group, Value value, Op...) {
  return group.__unknown(value);
}

} // namespace cooperative_groups
