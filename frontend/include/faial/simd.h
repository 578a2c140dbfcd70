// The SIMD intrinsics, which treat a word as four bytes or two halves, and the dot products over them.
#pragma once

// Part `index` of a word, as a number.
template <int Bits, bool Signed> __device__ int __faial_part(unsigned word, int index) {
  int part = word >> index * Bits & ((1 << Bits) - 1);
  return Signed ? part - (part >> (Bits - 1) << Bits) : part;
}
template <int Bits, bool Signed> __device__ int __faial_saturate(int number) {
  return __faial_minimum(__faial_maximum(number, Signed ? -(1 << (Bits - 1)) : 0), (1 << (Bits - Signed)) - 1);
}
template <class Op, int Bits, bool Signed> __device__ unsigned __faial_simd_part(unsigned x, unsigned y, int index) {
  int result =
      Op::template apply<Bits, Signed>(__faial_part<Bits, Signed>(x, index), __faial_part<Bits, Signed>(y, index));
  return (unsigned)(result & ((1 << Bits) - 1)) << index * Bits;
}
template <class Op, bool Signed> __device__ unsigned __faial_simd2(unsigned x, unsigned y) {
  return __faial_simd_part<Op, 16, Signed>(x, y, 0) | __faial_simd_part<Op, 16, Signed>(x, y, 1);
}
template <class Op, bool Signed> __device__ unsigned __faial_simd4(unsigned x, unsigned y) {
  return __faial_simd_part<Op, 8, Signed>(x, y, 0) | __faial_simd_part<Op, 8, Signed>(x, y, 1) |
         __faial_simd_part<Op, 8, Signed>(x, y, 2) | __faial_simd_part<Op, 8, Signed>(x, y, 3);
}

// `name2` and `name4` apply the expression to each pair of parts `x` and `y`.
#define __FAIAL_SIMD(name, is_signed, ...)                                                                             \
  struct __faial##name {                                                                                               \
    template <int Bits, bool Signed> static __device__ int apply(int x, int y) { return __VA_ARGS__; }                 \
  };                                                                                                                   \
  template <class Op = __faial##name> __device__ unsigned name##2(unsigned x, unsigned y = 0) {                        \
    return __faial_simd2<Op, is_signed>(x, y);                                                                         \
  }                                                                                                                    \
  template <class Op = __faial##name> __device__ unsigned name##4(unsigned x, unsigned y = 0) {                        \
    return __faial_simd4<Op, is_signed>(x, y);                                                                         \
  }
#define __FAIAL_SIMD_PAIR(name, ...) __FAIAL_SIMD(name##s, true, __VA_ARGS__) __FAIAL_SIMD(name##u, false, __VA_ARGS__)
#define __FAIAL_SIMD_ORDER(name, op)                                                                                   \
  __FAIAL_SIMD_PAIR(__vcmp##name, x op y ? -1 : 0) __FAIAL_SIMD_PAIR(__vset##name, x op y)

__FAIAL_SIMD(__vadd, false, x + y)
__FAIAL_SIMD(__vsub, false, x - y)
__FAIAL_SIMD(__vneg, true, -x)
__FAIAL_SIMD(__vabs, true, __faial_abs(x))
__FAIAL_SIMD(__vaddss, true, __faial_saturate<Bits, Signed>(x + y))
__FAIAL_SIMD(__vaddus, false, __faial_saturate<Bits, Signed>(x + y))
__FAIAL_SIMD(__vsubss, true, __faial_saturate<Bits, Signed>(x - y))
__FAIAL_SIMD(__vsubus, false, __faial_saturate<Bits, Signed>(x - y))
__FAIAL_SIMD(__vnegss, true, __faial_saturate<Bits, Signed>(-x))
__FAIAL_SIMD(__vabsss, true, __faial_saturate<Bits, Signed>(__faial_abs(x)))
__FAIAL_SIMD(__vhaddu, false, (x + y) / 2)
__FAIAL_SIMD(__vcmpeq, false, x == y ? -1 : 0)
__FAIAL_SIMD(__vcmpne, false, x != y ? -1 : 0)
__FAIAL_SIMD(__vseteq, false, x == y)
__FAIAL_SIMD(__vsetne, false, x != y)
__FAIAL_SIMD_PAIR(__vavg, (x + y + (x + y >= 0)) >> 1)
__FAIAL_SIMD_PAIR(__vmin, __faial_minimum(x, y))
__FAIAL_SIMD_PAIR(__vmax, __faial_maximum(x, y))
__FAIAL_SIMD_PAIR(__vabsdiff, __faial_abs(x - y))
__FAIAL_SIMD_ORDER(lt, <)
__FAIAL_SIMD_ORDER(le, <=)
__FAIAL_SIMD_ORDER(gt, >)
__FAIAL_SIMD_ORDER(ge, >=)

// The sum of two products: parts `first` and `first + 1` of `x`, by bytes `byte` and `byte + 1` of `y`.
template <int Bits, bool Signed> __device__ int __faial_dot2(unsigned x, int first, unsigned y, int byte) {
  return __faial_part<Bits, Signed>(x, first) * __faial_part<8, Signed>(y, byte) +
         __faial_part<Bits, Signed>(x, first + 1) * __faial_part<8, Signed>(y, byte + 1);
}
#define __FAIAL_DOT_PRODUCTS(Word, is_signed)                                                                          \
  __FAIAL_WEAK Word __dp4a(Word x, Word y, Word sum) {                                                                 \
    return sum + __faial_dot2<8, is_signed>(x, 0, y, 0) + __faial_dot2<8, is_signed>(x, 2, y, 2);                      \
  }                                                                                                                    \
  __FAIAL_WEAK Word __dp2a_lo(Word x, Word y, Word sum) { return sum + __faial_dot2<16, is_signed>(x, 0, y, 0); }      \
  __FAIAL_WEAK Word __dp2a_hi(Word x, Word y, Word sum) { return sum + __faial_dot2<16, is_signed>(x, 0, y, 2); }
__FAIAL_DOT_PRODUCTS(int, true)
__FAIAL_DOT_PRODUCTS(unsigned, false)
__FAIAL_WEAK int __dp4a(char4 x, char4 y, int sum) { return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w; }
__FAIAL_WEAK unsigned __dp4a(uchar4 x, uchar4 y, unsigned sum) {
  return sum + x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
}

__FAIAL_WEAK unsigned __vsadu4(unsigned x, unsigned y) { return __dp4a(__vabsdiffu4(x, y), 0x01010101u, 0u); }
__FAIAL_WEAK unsigned __vsads4(unsigned x, unsigned y) { return __dp4a(__vabsdiffs4(x, y), 0x01010101u, 0u); }
__FAIAL_WEAK unsigned __vsadu2(unsigned x, unsigned y) { return __dp2a_lo(__vabsdiffu2(x, y), 0x0101u, 0u); }
__FAIAL_WEAK unsigned __vsads2(unsigned x, unsigned y) { return __dp2a_lo(__vabsdiffs2(x, y), 0x0101u, 0u); }
