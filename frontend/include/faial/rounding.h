// Floating-point intrinsics: conversions and arithmetic with a rounding mode, and the fast math functions.
#pragma once

#include <faial/bits.h>
#include <math.h>

#define __FAIAL_ROUND_TO_INTEGER(name, Real, Integer)                                                                  \
  __FAIAL_WEAK Integer name##_rn(Real x) { return (Integer)__faial_math("rint", x); }                                  \
  __FAIAL_WEAK Integer name##_rz(Real x) { return (Integer)x; }                                                        \
  __FAIAL_WEAK Integer name##_ru(Real x) { return (Integer)__faial_math("ceil", x); }                                  \
  __FAIAL_WEAK Integer name##_rd(Real x) { return (Integer)__faial_math("floor", x); }
__FAIAL_ROUND_TO_INTEGER(__float2int, float, int)
__FAIAL_ROUND_TO_INTEGER(__float2uint, float, unsigned)
__FAIAL_ROUND_TO_INTEGER(__float2ll, float, long long)
__FAIAL_ROUND_TO_INTEGER(__float2ull, float, unsigned long long)
__FAIAL_ROUND_TO_INTEGER(__double2int, double, int)
__FAIAL_ROUND_TO_INTEGER(__double2uint, double, unsigned)
__FAIAL_ROUND_TO_INTEGER(__double2ll, double, long long)
__FAIAL_ROUND_TO_INTEGER(__double2ull, double, unsigned long long)

// The IR rounds to nearest only.
#define __FAIAL_DIRECTED(name, Real, parameters)                                                                       \
  template <class Result = Real> __device__ Result name parameters {                                                   \
    return __faial_havoc<Result>("the result of `" #name "`");                                                         \
  }
#define __FAIAL_ROUNDED(name, Real, parameters, ...)                                                                   \
  __FAIAL_WEAK Real name##_rn parameters { return __VA_ARGS__; }                                                       \
  __FAIAL_DIRECTED(name##_rz, Real, parameters)                                                                        \
  __FAIAL_DIRECTED(name##_ru, Real, parameters)                                                                        \
  __FAIAL_DIRECTED(name##_rd, Real, parameters)
#define __FAIAL_ROUNDED_ARITHMETIC(prefix, Real)                                                                       \
  __FAIAL_ROUNDED(prefix##add, Real, (Real x, Real y), x + y)                                                          \
  __FAIAL_ROUNDED(prefix##sub, Real, (Real x, Real y), x - y)                                                          \
  __FAIAL_ROUNDED(prefix##mul, Real, (Real x, Real y), x * y)                                                          \
  __FAIAL_ROUNDED(prefix##div, Real, (Real x, Real y), x / y)                                                          \
  __FAIAL_ROUNDED(prefix##rcp, Real, (Real x), 1 / x)                                                                  \
  __FAIAL_ROUNDED(prefix##sqrt, Real, (Real x), __faial_math("sqrt", x))
__FAIAL_ROUNDED_ARITHMETIC(__f, float)
__FAIAL_ROUNDED_ARITHMETIC(__d, double)
__FAIAL_ROUNDED(__fmaf, float, (float x, float y, float z), __faial_math("fma", x, y, z))
__FAIAL_ROUNDED(__fmaf_ieee, float, (float x, float y, float z), __faial_math("fma", x, y, z))
__FAIAL_ROUNDED(__fma, double, (double x, double y, double z), __faial_math("fma", x, y, z))
__FAIAL_ROUNDED(__int2float, float, (int x), x)
__FAIAL_ROUNDED(__uint2float, float, (unsigned x), x)
__FAIAL_ROUNDED(__ll2float, float, (long long x), x)
__FAIAL_ROUNDED(__ull2float, float, (unsigned long long x), x)
__FAIAL_ROUNDED(__double2float, float, (double x), x)
__FAIAL_ROUNDED(__ll2double, double, (long long x), x)
__FAIAL_ROUNDED(__ull2double, double, (unsigned long long x), x)
__FAIAL_WEAK double __int2double_rn(int x) { return x; }
__FAIAL_WEAK double __uint2double_rn(unsigned x) { return x; }
__FAIAL_WEAK float __frsqrt_rn(float x) { return 1 / __faial_math<double>("sqrt", x); }

__FAIAL_WEAK int __double2hiint(double x) { return __faial_reinterpret<long>(x) >> 32; }
__FAIAL_WEAK int __double2loint(double x) {
  return __faial_reinterpret<int>((unsigned)(__faial_reinterpret<long>(x) & 0xffffffff));
}
__FAIAL_WEAK double __hiloint2double(int high, int low) { return __faial_reinterpret<double>(__faial_join(low, high)); }

__FAIAL_WEAK float __sinf(float x) { return __faial_math("sin", x); }
__FAIAL_WEAK float __cosf(float x) { return __faial_math("cos", x); }
__FAIAL_WEAK float __tanf(float x) { return __faial_math("tan", x); }
__FAIAL_WEAK float __tanhf(float x) { return __faial_math("tanh", x); }
__FAIAL_WEAK float __log2f(float x) { return __faial_math("log2", x); }
__FAIAL_WEAK float __log10f(float x) { return __faial_math("log10", x); }
__FAIAL_WEAK float __exp10f(float x) { return __faial_math("pow", 10.0f, x); }
__FAIAL_WEAK float __powf(float x, float y) { return __faial_math("pow", x, y); }
__FAIAL_WEAK void __sincosf(float x, float *sine, float *cosine) { ::sincos(x, sine, cosine); }
