// A shuffle of any trivially copyable value, for the libraries that offer one.
#pragma once

template <class Value> __device__ Value __faial_shuffle_any(unsigned mask, Value value, unsigned lane) {
  if constexpr (__is_scalar(Value)) {
    return __faial_shuffle(mask, value, lane);
  } else {
    typedef typename __faial_choose<sizeof(Value) % 2 == 0, unsigned short, unsigned char>::type Small;
    typedef typename __faial_choose<sizeof(Value) % 4 == 0, unsigned, Small>::type Word;
    Word *words = (Word *)&value;
    for (int i = 0; i < (int)(sizeof(Value) / sizeof(Word)); i++) words[i] = __faial_shuffle(mask, words[i], lane);
    return value;
  }
}

// The lanes of the caller's segment, when a warp is cut into segments of `width` lanes.
__device__ inline unsigned __faial_segment_mask(unsigned width) {
  return width >= 32 ? 0xffffffff : ((1u << width) - 1) << __faial_lane() / width * width;
}

// The inclusive scan of a segment, in five shuffles at most.
template <unsigned Width, unsigned Step = 1, class Value, class Op>
__device__ Value __faial_segment_scan(unsigned mask, Value value, Op &op) {
  if constexpr (Step >= Width) {
    return value;
  } else {
    Value earlier = __faial_shuffle_any(mask, value, __faial_lane_up(Step, Width));
    if (__faial_lane() % Width >= Step) value = op(earlier, value);
    return __faial_segment_scan<Width, Step * 2>(mask, value, op);
  }
}

// The reduction of a segment, in its first lane. Operands keep their order, and those from `valid` on are left out.
template <unsigned Width, unsigned Step = 1, class Value, class Op>
__device__ Value __faial_segment_reduce(unsigned mask, Value value, Op &op, int valid) {
  if constexpr (Step >= Width) {
    return value;
  } else {
    Value later = __faial_shuffle_any(mask, value, __faial_lane_down(Step, Width));
    if ((int)(__faial_lane() % Width + Step) < valid) value = op(value, later);
    return __faial_segment_reduce<Width, Step * 2>(mask, value, op, valid);
  }
}
