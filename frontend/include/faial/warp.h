// Shuffles, votes and reductions in a warp.
#pragma once

// The source lanes of PTX's `shfl`. Only five bits of the operand count, `width` is a power of two, and a lane whose
// source is out of range keeps its own value.
__device__ inline unsigned __faial_lane_at(unsigned source, unsigned width) {
  return width == 32 ? source % 32 : __faial_lane() / width * width + source % width;
}
__device__ inline unsigned __faial_lane_up(unsigned delta, unsigned width) {
  unsigned lane = __faial_lane();
  return lane % width >= delta % 32 ? lane - delta % 32 : lane;
}
__device__ inline unsigned __faial_lane_down(unsigned delta, unsigned width) {
  unsigned lane = __faial_lane();
  return lane % width + delta % 32 < width ? lane + delta % 32 : lane;
}
// A butterfly may read from an earlier segment, but not from a later one.
__device__ inline unsigned __faial_lane_xor(unsigned bits, unsigned width) {
  unsigned lane = __faial_lane();
  unsigned source = lane ^ bits % 32;
  return (width == 32) | (source / width <= lane / width) ? source : lane;
}

#define __FAIAL_SHUFFLE(name, source)                                                                                  \
  template <class Value>                                                                                               \
  __device__ __faial_promoted<Value> name##_sync(unsigned mask, Value value, unsigned operand, int width = 32) {       \
    return __faial_shuffle(mask, +value, source(operand, width));                                                      \
  }                                                                                                                    \
  template <class Value> __device__ __faial_promoted<Value> name(Value value, unsigned operand, int width = 32) {      \
    return __faial_shuffle_active(+value, source(operand, width));                                                     \
  }
__FAIAL_SHUFFLE(__shfl, __faial_lane_at)
__FAIAL_SHUFFLE(__shfl_up, __faial_lane_up)
__FAIAL_SHUFFLE(__shfl_down, __faial_lane_down)
__FAIAL_SHUFFLE(__shfl_xor, __faial_lane_xor)

__FAIAL_WEAK unsigned __ballot_sync(unsigned mask, int vote) { return __faial_ballot(mask, vote != 0); }
__FAIAL_WEAK int __any_sync(unsigned mask, int vote) { return __faial_ballot(mask, vote != 0) != 0; }
__FAIAL_WEAK int __all_sync(unsigned mask, int vote) { return __faial_ballot(mask, vote == 0) == 0; }
__FAIAL_WEAK int __uni_sync(unsigned mask, int vote) {
  return (__faial_ballot(mask, vote != 0) == 0) | (__faial_ballot(mask, vote == 0) == 0);
}
__FAIAL_WEAK unsigned __ballot(int vote) { return __faial_ballot_active(vote != 0); }
__FAIAL_WEAK int __any(int vote) { return __faial_ballot_active(vote != 0) != 0; }
__FAIAL_WEAK int __all(int vote) { return __faial_ballot_active(vote == 0) == 0; }
__FAIAL_WEAK unsigned __activemask() { return __faial_ballot_active(true); }

template <class Value> __device__ unsigned __match_any_sync(unsigned mask, Value value) {
  return __faial_match(mask, +value);
}
template <class Value> __device__ unsigned __match_all_sync(unsigned mask, Value value, int *agreed) {
  bool same = __faial_match(mask, +value) == __faial_ballot(mask, true);
  *agreed = same;
  return same ? mask : 0;
}

#define __FAIAL_REDUCE(name)                                                                                           \
  template <class Value> __device__ __faial_promoted<Value> __reduce_##name##_sync(unsigned mask, Value value) {       \
    return __faial_reduce(__faial_##name, mask, +value);                                                               \
  }
__FAIAL_REDUCE(add)
__FAIAL_REDUCE(min)
__FAIAL_REDUCE(max)
__FAIAL_REDUCE(and)
__FAIAL_REDUCE(or)
__FAIAL_REDUCE(xor)
