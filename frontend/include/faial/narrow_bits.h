// Exact conversions between `double` and floats of 16 or 8 bits, without loops.
#pragma once

enum __faial_rounding { __faial_rn, __faial_rz, __faial_ru, __faial_rd };

// A format of a sign, `Exponent` bits and `Fraction` bits. Without `Infinite`, only the largest pattern is NaN.
template <int Exponent, int Fraction, bool Infinite = true> struct __faial_format {
  static constexpr int bias = (1 << (Exponent - 1)) - 1;
  static constexpr unsigned sign = 1u << (Exponent + Fraction);
  static constexpr unsigned nan = sign - 1;
  static constexpr unsigned overflow = Infinite ? sign - (1u << Fraction) : nan;

  static __FAIAL_BOTH float decode(unsigned bits) {
    unsigned magnitude = bits & (sign - 1);
    float scaled =
        __faial_reinterpret<float>(magnitude << (23 - Fraction)) * __faial_reinterpret<float>((254 - bias) << 23);
    float special = Infinite & (magnitude == overflow) ? __faial_infinity : __faial_nan;
    float value = magnitude < overflow ? scaled : special;
    return bits & sign ? -value : value;
  }

  // Counts units in the last place. A count that rounds up to a power of two carries into the exponent.
  template <__faial_rounding Mode = __faial_rn>
  static __FAIAL_BOTH unsigned encode(double value, bool saturate = false) {
    long bits = __faial_reinterpret<long>(value);
    bool negative = bits < 0;
    bool outwards = negative ? Mode == __faial_rd : Mode == __faial_ru;
    int exponent = __faial_minimum(__faial_maximum((int)(bits >> 52 & 0x7ff) - 1023, 1 - bias), bias + 2);
    double size = __faial_math("fabs", value);
    double units = size * __faial_math<double>("exp2", Fraction - exponent);
    double whole = Mode == __faial_rn ? __faial_math("rint", units)
                   : outwards         ? __faial_math("ceil", units)
                                      : __faial_math("floor", units);
    bool finite = saturate | ((Mode != __faial_rn) & !outwards & (size < __faial_infinity));
    unsigned magnitude = __faial_minimum<double>((exponent + bias - 1) * (1 << Fraction) + whole, overflow - finite);
    return value != value ? nan : negative ? sign | magnitude : magnitude;
  }
};
