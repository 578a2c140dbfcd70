// The common integer intrinsics, and `min`, `max` and `abs` for all arithmetic types.
#pragma once

template <class Left, class Right>
using __faial_common = decltype(__faial_promoted<Left>() + __faial_promoted<Right>());

template <class Left, class Right, class Result = __faial_common<Left, Right>>
__FAIAL_BOTH Result min(Left left, Right right) {
  return __faial_minimum<Result>(left, right);
}
template <class Left, class Right, class Result = __faial_common<Left, Right>>
__FAIAL_BOTH Result max(Left left, Right right) {
  return __faial_maximum<Result>(left, right);
}
#define __FAIAL_EXTREMES(prefix, Type)                                                                                 \
  template <class Value = Type> __FAIAL_BOTH Value prefix##min(Type x, Type y) {                                       \
    return __faial_minimum<Value>(x, y);                                                                               \
  }                                                                                                                    \
  template <class Value = Type> __FAIAL_BOTH Value prefix##max(Type x, Type y) { return __faial_maximum<Value>(x, y); }
__FAIAL_EXTREMES(u, unsigned)
__FAIAL_EXTREMES(ll, long long)
__FAIAL_EXTREMES(ull, unsigned long long)

template <class Value> __FAIAL_BOTH __faial_if<__is_integral(Value), Value> __faial_abs(Value x) {
  return x < 0 ? -x : x;
}
template <class Value> __FAIAL_BOTH __faial_if<!__is_integral(Value), Value> __faial_abs(Value x) {
  return __faial_math("fabs", x);
}
template <class Value> __device__ __faial_promoted<Value> abs(Value x) { return __faial_abs(+x); }
template <class Value> __host__ __faial_promoted<Value> abs(Value x) { return __faial_abs(+x); }
__FAIAL_WEAK long labs(long x) { return x < 0 ? -x : x; }
__FAIAL_WEAK long long llabs(long long x) { return x < 0 ? -x : x; }

// The low 24 bits, sign-extended.
__device__ inline int __faial_low24(int x) { return (int)(((long)x + 0x800000) & 0xffffff) - 0x800000; }
__FAIAL_WEAK int __mul24(int x, int y) { return __faial_low24(x) * __faial_low24(y); }
__FAIAL_WEAK unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
__FAIAL_WEAK int __mulhi(int x, int y) { return __faial_mul_high(x, y); }
__FAIAL_WEAK unsigned __umulhi(unsigned x, unsigned y) { return __faial_mul_high(x, y); }

__FAIAL_WEAK int __popc(unsigned x) { return __faial_popcount(x); }
__FAIAL_WEAK int __popcll(unsigned long long x) { return __faial_popcount(x); }
__FAIAL_WEAK int __clz(unsigned x) { return __faial_leading_zeros(x); }
__FAIAL_WEAK int __clzll(unsigned long long x) { return __faial_leading_zeros(x); }
__FAIAL_WEAK int __ffs(unsigned x) { return x == 0 ? 0 : __faial_trailing_zeros(x) + 1; }
__FAIAL_WEAK int __ffsll(unsigned long long x) { return x == 0 ? 0 : __faial_trailing_zeros(x) + 1; }
__FAIAL_WEAK unsigned __brev(unsigned x) { return __faial_reverse_bits(x); }
__FAIAL_WEAK unsigned long long __brevll(unsigned long long x) { return __faial_reverse_bits(x); }
