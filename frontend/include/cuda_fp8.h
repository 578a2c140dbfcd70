// The 8-bit floats, which only convert.
#pragma once

#include <cuda_bf16.h>

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

typedef __faial_format<4, 3, false> __faial_e4m3;
typedef __faial_format<5, 2> __faial_e5m2;

#define __FAIAL_FP8(name)                                                                                              \
  struct __nv_fp8_##name {                                                                                             \
    __nv_fp8_storage_t __x;                                                                                            \
    __nv_fp8_##name() = default;                                                                                       \
    __FAIAL_BOTH explicit __nv_fp8_##name(double value) : __x(__faial_##name::encode(value, true)) {}                  \
    template <class Value, class = decltype(Value(0.0f) + 0.0f)> __FAIAL_BOTH explicit operator Value() const {        \
      return Value(__faial_##name::decode(__x));                                                                       \
    }                                                                                                                  \
  };                                                                                                                   \
  struct __nv_fp8x2_##name {                                                                                           \
    __nv_fp8x2_storage_t __x;                                                                                          \
    __nv_fp8x2_##name() = default;                                                                                     \
    template <class Pair>                                                                                              \
    __FAIAL_BOTH explicit __nv_fp8x2_##name(Pair a) : __x(__nv_fp8_##name(a.x).__x | __nv_fp8_##name(a.y).__x << 8) {} \
    __FAIAL_BOTH explicit operator float2() const {                                                                    \
      return make_float2(__faial_##name::decode(__x & 0xff), __faial_##name::decode(__x >> 8));                        \
    }                                                                                                                  \
    __FAIAL_BOTH explicit operator __half2() const { return __float22half2_rn(operator float2()); }                    \
  };                                                                                                                   \
  struct __nv_fp8x4_##name {                                                                                           \
    __nv_fp8x4_storage_t __x;                                                                                          \
    __nv_fp8x4_##name() = default;                                                                                     \
    template <class Pair>                                                                                              \
    __FAIAL_BOTH explicit __nv_fp8x4_##name(Pair low, Pair high)                                                       \
        : __x(__nv_fp8x2_##name(low).__x | (unsigned)__nv_fp8x2_##name(high).__x << 16) {}                             \
    __FAIAL_BOTH explicit __nv_fp8x4_##name(float4 a)                                                                  \
        : __x(__nv_fp8x4_##name(make_float2(a.x, a.y), make_float2(a.z, a.w)).__x) {}                                  \
    __FAIAL_BOTH explicit operator float4() const {                                                                    \
      return make_float4(__faial_##name::decode(__x & 0xff), __faial_##name::decode(__x >> 8 & 0xff),                  \
                         __faial_##name::decode(__x >> 16 & 0xff), __faial_##name::decode(__x >> 24));                 \
    }                                                                                                                  \
  };
__FAIAL_FP8(e4m3)
__FAIAL_FP8(e5m2)

#define __FAIAL_TO_FP8(name, Value, as_number)                                                                         \
  __FAIAL_WEAK_BOTH __nv_fp8_storage_t name(Value a, __nv_saturation_t saturate, __nv_fp8_interpretation_t kind) {     \
    return kind == __NV_E4M3 ? __faial_e4m3::encode(as_number(a), saturate)                                            \
                             : __faial_e5m2::encode(as_number(a), saturate);                                           \
  }
__FAIAL_TO_FP8(__nv_cvt_double_to_fp8, double, +)
__FAIAL_TO_FP8(__nv_cvt_float_to_fp8, float, +)
__FAIAL_TO_FP8(__nv_cvt_halfraw_to_fp8, __half_raw, __half2float)
__FAIAL_TO_FP8(__nv_cvt_bfloat16raw_to_fp8, __nv_bfloat16_raw, __bfloat162float)
__FAIAL_WEAK_BOTH __nv_fp8x2_storage_t __nv_cvt_float2_to_fp8x2(float2 a, __nv_saturation_t saturate,
                                                                __nv_fp8_interpretation_t kind) {
  return __nv_cvt_float_to_fp8(a.x, saturate, kind) | __nv_cvt_float_to_fp8(a.y, saturate, kind) << 8;
}
__FAIAL_WEAK_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t a, __nv_fp8_interpretation_t kind) {
  return __half(kind == __NV_E4M3 ? __faial_e4m3::decode(a) : __faial_e5m2::decode(a));
}
__FAIAL_WEAK_BOTH __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t a, __nv_fp8_interpretation_t kind) {
  return __half2_raw{__nv_cvt_fp8_to_halfraw(a & 0xff, kind).x, __nv_cvt_fp8_to_halfraw(a >> 8, kind).x};
}
