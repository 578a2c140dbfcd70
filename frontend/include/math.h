// The math library beyond what the prelude has, for device and host code alike.
#pragma once

#include <faial/integers.h>
#include <faial/math.h>

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define MAXFLOAT __FLT_MAX__
#define HUGE_VALL ((long double)__faial_infinity)
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

typedef float float_t;
typedef double double_t;

__FAIAL_PRIMITIVE1(cbrt)
__FAIAL_PRIMITIVE1(expm1)
__FAIAL_PRIMITIVE1(log10)
__FAIAL_PRIMITIVE1(log1p)
__FAIAL_PRIMITIVE1(tan)
__FAIAL_PRIMITIVE1(asin)
__FAIAL_PRIMITIVE1(acos)
__FAIAL_PRIMITIVE1(atan)
__FAIAL_PRIMITIVE1(sinh)
__FAIAL_PRIMITIVE1(cosh)
__FAIAL_PRIMITIVE1(asinh)
__FAIAL_PRIMITIVE1(acosh)
__FAIAL_PRIMITIVE1(atanh)
__FAIAL_PRIMITIVE1(erf)
__FAIAL_PRIMITIVE1(erfc)
__FAIAL_PRIMITIVE1(tgamma)
__FAIAL_PRIMITIVE1(lgamma)
__FAIAL_PRIMITIVE2(atan2)
__FAIAL_PRIMITIVE2(hypot)
__FAIAL_PRIMITIVE2(fmod)
__FAIAL_PRIMITIVE2(remainder)
__FAIAL_PRIMITIVE2(copysign)

__FAIAL_MATH1(nearbyint, __faial_math<Real>("rint", x))
__FAIAL_MATH1(exp10, __faial_math<Real>("pow", 10, x))
__FAIAL_MATH1(rcbrt, 1 / __faial_math<Real>("cbrt", x))
__FAIAL_MATH1(logb, __faial_math<double>("floor", __faial_math<double>("log2", __faial_abs<Real>(x))))
__FAIAL_MATH1(sinpi, __faial_math<double>("sin", (Real)x * M_PI))
__FAIAL_MATH1(cospi, __faial_math<double>("cos", (Real)x * M_PI))
__FAIAL_MATH1(normcdf, __faial_math<Real>("erfc", -x * M_SQRT1_2) / 2)
__FAIAL_MATH2(fdim, x <= y ? 0 : x - y)
__FAIAL_MATH2(fdivide, x / y)
__FAIAL_MATH2(rhypot, 1 / __faial_math<Real>("hypot", x, y))

#define __FAIAL_OPAQUE1(name) __FAIAL_MATH1(name, __faial_havoc<Real>("the result of `" #name "`"))
__FAIAL_OPAQUE1(erfinv)
__FAIAL_OPAQUE1(erfcinv)
__FAIAL_OPAQUE1(erfcx)
__FAIAL_OPAQUE1(normcdfinv)
__FAIAL_OPAQUE1(cyl_bessel_i0)
__FAIAL_OPAQUE1(cyl_bessel_i1)
__FAIAL_MATH2(nextafter, __faial_havoc<Real>("the result of `nextafter`"))

#define __FAIAL_TO_INTEGER(name, Integer, rounding)                                                                    \
  template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH Integer name(Value x) {                        \
    return (Integer)__faial_math<Real>(rounding, x);                                                                   \
  }                                                                                                                    \
  template <class Real = float> __FAIAL_BOTH Integer name##f(float x) {                                                \
    return (Integer)__faial_math<Real>(rounding, x);                                                                   \
  }
__FAIAL_TO_INTEGER(lrint, long, "rint")
__FAIAL_TO_INTEGER(llrint, long long, "rint")
__FAIAL_TO_INTEGER(lround, long, "round")
__FAIAL_TO_INTEGER(llround, long long, "round")

template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH bool isnan(Value x) { return (Real)x != (Real)x; }
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH bool isinf(Value x) {
  return __faial_abs<Real>(x) == __faial_infinity;
}
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH bool isfinite(Value x) {
  return __faial_abs<Real>(x) < __faial_infinity;
}
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH bool signbit(Value x) {
  return __faial_math<Real>("copysign", 1, x) < 0;
}
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH bool isnormal(Value x) {
  return ::isfinite(x) & (__faial_abs<Real>(x) >= (sizeof(Real) == 4 ? __FLT_MIN__ : __DBL_MIN__));
}
template <class Value, class = __faial_real<Value>> __FAIAL_BOTH int fpclassify(Value x) {
  return ::isnan(x) ? FP_NAN : ::isinf(x) ? FP_INFINITE : x == 0 ? FP_ZERO : ::isnormal(x) ? FP_NORMAL : FP_SUBNORMAL;
}
__FAIAL_WEAK_BOTH int isnanf(float x) { return ::isnan(x); }
__FAIAL_WEAK_BOTH int isinff(float x) { return ::isinf(x); }
__FAIAL_WEAK_BOTH int __isnanf(float x) { return ::isnan(x); }
__FAIAL_WEAK_BOTH int __isinff(float x) { return ::isinf(x); }
__FAIAL_WEAK_BOTH int __isnan(double x) { return ::isnan(x); }
__FAIAL_WEAK_BOTH int __isinf(double x) { return ::isinf(x); }
__FAIAL_WEAK_BOTH float nanf(const char *) { return __faial_nan; }
__FAIAL_WEAK_BOTH double nan(const char *) { return __faial_nan; }

// In two steps, since the power alone may overflow where the product does not.
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH Real ldexp(Value x, int power) {
  return (Real)x * __faial_math<double>("exp2", power / 2) * __faial_math<double>("exp2", power - power / 2);
}
template <class Value> __FAIAL_BOTH __faial_real<Value> scalbn(Value x, int power) { return ::ldexp(x, power); }
__FAIAL_WEAK_BOTH float ldexpf(float x, int power) { return ::ldexp(x, power); }
__FAIAL_WEAK_BOTH float scalbnf(float x, int power) { return ::ldexp(x, power); }

// The exponent of a finite number other than zero. Tiny ones are scaled up first, to be normal.
__FAIAL_WEAK_BOTH int __faial_exponent(double x) {
  bool tiny = __faial_abs(x) < __DBL_MIN__;
  unsigned long bits = __faial_reinterpret<unsigned long>(tiny ? x * 18446744073709551616.0 : x);
  return (int)(bits >> 52 & 0x7ff) - (tiny ? 1087 : 1023);
}
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH int ilogb(Value x) {
  return (x == 0) | ::isnan(x) ? -__INT_MAX__ - 1 : ::isinf(x) ? __INT_MAX__ : __faial_exponent((Real)x);
}
__FAIAL_WEAK_BOTH int ilogbf(float x) { return ::ilogb(x); }
template <class Value, class Real = __faial_real<Value>> __FAIAL_BOTH Real frexp(Value x, int *power) {
  int exponent = (x != 0) & ::isfinite(x) ? __faial_exponent((Real)x) + 1 : 0;
  *power = exponent;
  return ::ldexp(x, -exponent);
}
__FAIAL_WEAK_BOTH float frexpf(float x, int *power) { return ::frexp(x, power); }
template <class Real> __FAIAL_BOTH Real modf(__faial_number<Real> x, Real *whole) {
  Real truncated = __faial_math("trunc", x);
  *whole = truncated;
  return __faial_math<Real>("copysign", ::isinf(x) ? 0 : x - truncated, x);
}
__FAIAL_WEAK_BOTH float modff(float x, float *whole) { return ::modf(x, whole); }

template <class Real> __FAIAL_BOTH void sincos(__faial_number<Real> x, Real *sine, Real *cosine) {
  *sine = __faial_math("sin", x);
  *cosine = __faial_math("cos", x);
}
template <class Real> __FAIAL_BOTH void sincospi(__faial_number<Real> x, Real *sine, Real *cosine) {
  *sine = ::sinpi(x);
  *cosine = ::cospi(x);
}
__FAIAL_WEAK_BOTH void sincosf(float x, float *sine, float *cosine) { ::sincos(x, sine, cosine); }
__FAIAL_WEAK_BOTH void sincospif(float x, float *sine, float *cosine) { ::sincospi(x, sine, cosine); }

__FAIAL_WEAK double norm3d(double x, double y, double z) { return __faial_math("sqrt", x * x + y * y + z * z); }
__FAIAL_WEAK double rnorm3d(double x, double y, double z) { return 1 / ::norm3d(x, y, z); }
__FAIAL_WEAK float norm3df(float x, float y, float z) { return ::norm3d(x, y, z); }
__FAIAL_WEAK float rnorm3df(float x, float y, float z) { return ::rnorm3d(x, y, z); }
__FAIAL_WEAK float norm4df(float x, float y, float z, float w) {
  return __faial_math<double>("hypot", ::norm3d(x, y, z), w);
}
__FAIAL_WEAK float rnorm4df(float x, float y, float z, float w) { return 1 / ::norm4df(x, y, z, w); }

// As with libstdc++, either header gives the names in both namespaces.
namespace std {
using ::abs, ::double_t, ::float_t, ::fpclassify, ::isfinite, ::isinf, ::isnan, ::isnormal, ::signbit;
#define __FAIAL_BOTH_NAMES(name) using ::name, ::name##f;
#define __FAIAL_FOUR_NAMES(a, b, c, d)                                                                                 \
  __FAIAL_BOTH_NAMES(a) __FAIAL_BOTH_NAMES(b) __FAIAL_BOTH_NAMES(c) __FAIAL_BOTH_NAMES(d)
__FAIAL_FOUR_NAMES(acos, acosh, asin, asinh)
__FAIAL_FOUR_NAMES(atan, atan2, atanh, cbrt)
__FAIAL_FOUR_NAMES(ceil, copysign, cos, cosh)
__FAIAL_FOUR_NAMES(erf, erfc, exp, exp2)
__FAIAL_FOUR_NAMES(expm1, fabs, fdim, floor)
__FAIAL_FOUR_NAMES(fma, fmax, fmin, fmod)
__FAIAL_FOUR_NAMES(frexp, hypot, ilogb, ldexp)
__FAIAL_FOUR_NAMES(lgamma, llrint, llround, log)
__FAIAL_FOUR_NAMES(log10, log1p, log2, logb)
__FAIAL_FOUR_NAMES(lrint, lround, modf, nan)
__FAIAL_FOUR_NAMES(nearbyint, nextafter, pow, remainder)
__FAIAL_FOUR_NAMES(rint, round, scalbn, sin)
__FAIAL_FOUR_NAMES(sinh, sqrt, tan, tanh)
__FAIAL_BOTH_NAMES(tgamma)
__FAIAL_BOTH_NAMES(trunc)
} // namespace std
