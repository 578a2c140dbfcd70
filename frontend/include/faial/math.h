// The common part of the math library. `math.h` has the rest.
#pragma once

constexpr float __faial_infinity = __builtin_huge_valf();
constexpr float __faial_nan = __builtin_nanf("");
#define INFINITY __faial_infinity
#define NAN __faial_nan
#define HUGE_VALF __faial_infinity
#define HUGE_VAL ((double)__faial_infinity)
#define M_PI 3.14159265358979323846

// Each defines `name` for all arithmetic types, and `namef` for `float`.
#define __FAIAL_MATH1(name, ...)                                                                                       \
  template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH Real name(Value operand) {                     \
    Real x = operand;                                                                                                  \
    return __VA_ARGS__;                                                                                                \
  }                                                                                                                    \
  template <class Real = float> __FAIAL_BOTH Real name##f(float x) { return __VA_ARGS__; }
#define __FAIAL_MATH2(name, ...)                                                                                       \
  template <class Left, class Right, class Real = __faial_real2<Left, Right>>                                          \
  __FAIAL_BOTH Real name(Left left, Right right) {                                                                     \
    Real x = left, y = right;                                                                                          \
    return __VA_ARGS__;                                                                                                \
  }                                                                                                                    \
  template <class Real = float> __FAIAL_BOTH Real name##f(float x, float y) { return __VA_ARGS__; }
#define __FAIAL_PRIMITIVE1(name) __FAIAL_MATH1(name, __faial_math<Real>(#name, x))
#define __FAIAL_PRIMITIVE2(name) __FAIAL_MATH2(name, __faial_math<Real>(#name, x, y))

__FAIAL_PRIMITIVE1(fabs)
__FAIAL_PRIMITIVE1(floor)
__FAIAL_PRIMITIVE1(ceil)
__FAIAL_PRIMITIVE1(trunc)
__FAIAL_PRIMITIVE1(round)
__FAIAL_PRIMITIVE1(rint)
__FAIAL_PRIMITIVE1(sqrt)
__FAIAL_PRIMITIVE1(exp)
__FAIAL_PRIMITIVE1(exp2)
__FAIAL_PRIMITIVE1(log)
__FAIAL_PRIMITIVE1(log2)
__FAIAL_PRIMITIVE1(sin)
__FAIAL_PRIMITIVE1(cos)
__FAIAL_PRIMITIVE1(tanh)
__FAIAL_PRIMITIVE2(pow)
__FAIAL_MATH1(rsqrt, 1 / __faial_math<Real>("sqrt", x))
__FAIAL_MATH2(fmin, __faial_minimum<Real>(x, y))
__FAIAL_MATH2(fmax, __faial_maximum<Real>(x, y))

template <class Left, class Right, class Addend, class Real = __faial_real2<__faial_real2<Left, Right>, Addend>>
__FAIAL_BOTH Real fma(Left x, Right y, Addend z) {
  return __faial_math<Real>("fma", x, y, z);
}
__FAIAL_WEAK_BOTH float fmaf(float x, float y, float z) { return __faial_math("fma", x, y, z); }

// The fast forms compute what the accurate ones do.
__FAIAL_WEAK float __expf(float x) { return __faial_math("exp", x); }
__FAIAL_WEAK float __logf(float x) { return __faial_math("log", x); }
__FAIAL_WEAK float __fdividef(float x, float y) { return x / y; }
__FAIAL_WEAK float __saturatef(float x) { return __faial_minimum(__faial_maximum(x, 0.0f), 1.0f); }
__FAIAL_WEAK float saturate(float x) { return __saturatef(x); }

__FAIAL_WEAK int __float_as_int(float x) { return __faial_reinterpret<int>(x); }
__FAIAL_WEAK unsigned __float_as_uint(float x) { return __faial_reinterpret<unsigned>(x); }
__FAIAL_WEAK float __int_as_float(int x) { return __faial_reinterpret<float>(x); }
__FAIAL_WEAK float __uint_as_float(unsigned x) { return __faial_reinterpret<float>(x); }
__FAIAL_WEAK long long __double_as_longlong(double x) { return __faial_reinterpret<long long>(x); }
__FAIAL_WEAK double __longlong_as_double(long long x) { return __faial_reinterpret<double>(x); }
