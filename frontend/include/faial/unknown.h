// An unknown value of a scalar or vector type.
#pragma once

// `what` must reach `__faial_havoc` as a literal, so each cause is a class with a function `value<Scalar>()`.
#define __FAIAL_CAUSE(name, what)                                                                                      \
  struct name {                                                                                                        \
    template <class Scalar> static __device__ Scalar value() { return __faial_havoc<Scalar>(what); }                   \
  };

template <class Cause, class Value> __device__ Value __faial_unknown() {
  if constexpr (__is_scalar(Value)) {
    return Cause::template value<Value>();
  } else {
    Value result;
    typedef decltype(result.x) Part;
    result.x = __faial_unknown<Cause, Part>();
    if constexpr (sizeof(Value) > sizeof(Part)) result.y = __faial_unknown<Cause, Part>();
    if constexpr (sizeof(Value) > 2 * sizeof(Part)) result.z = __faial_unknown<Cause, Part>();
    if constexpr (sizeof(Value) > 3 * sizeof(Part)) result.w = __faial_unknown<Cause, Part>();
    return result;
  }
}
