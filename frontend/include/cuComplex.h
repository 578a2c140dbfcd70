// Complex numbers.
#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define __FAIAL_COMPLEX(Complex, Part, suffix)                                                                         \
  __FAIAL_WEAK_BOTH Complex make_##Complex(Part x, Part y) { return Complex{x, y}; }                                   \
  __FAIAL_WEAK_BOTH Part cuCreal##suffix(Complex a) { return a.x; }                                                    \
  __FAIAL_WEAK_BOTH Part cuCimag##suffix(Complex a) { return a.y; }                                                    \
  __FAIAL_WEAK_BOTH Part cuCabs##suffix(Complex a) { return __faial_math("hypot", a.x, a.y); }                         \
  __FAIAL_WEAK_BOTH Complex cuConj##suffix(Complex a) { return Complex{a.x, -a.y}; }                                   \
  __FAIAL_WEAK_BOTH Complex cuCadd##suffix(Complex a, Complex b) { return Complex{a.x + b.x, a.y + b.y}; }             \
  __FAIAL_WEAK_BOTH Complex cuCsub##suffix(Complex a, Complex b) { return Complex{a.x - b.x, a.y - b.y}; }             \
  __FAIAL_WEAK_BOTH Complex cuCmul##suffix(Complex a, Complex b) {                                                     \
    return Complex{a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                                      \
  }                                                                                                                    \
  __FAIAL_WEAK_BOTH Complex cuCdiv##suffix(Complex a, Complex b) {                                                     \
    Part norm = b.x * b.x + b.y * b.y;                                                                                 \
    return Complex{(a.x * b.x + a.y * b.y) / norm, (a.y * b.x - a.x * b.y) / norm};                                    \
  }                                                                                                                    \
  __FAIAL_WEAK_BOTH Complex cuCfma##suffix(Complex a, Complex b, Complex c) {                                          \
    return cuCadd##suffix(cuCmul##suffix(a, b), c);                                                                    \
  }
__FAIAL_COMPLEX(cuFloatComplex, float, f)
__FAIAL_COMPLEX(cuDoubleComplex, double, )

__FAIAL_WEAK_BOTH cuComplex make_cuComplex(float x, float y) { return cuComplex{x, y}; }
__FAIAL_WEAK_BOTH cuDoubleComplex cuComplexFloatToDouble(cuComplex a) { return cuDoubleComplex{a.x, a.y}; }
__FAIAL_WEAK_BOTH cuComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_cuComplex(a.x, a.y); }
