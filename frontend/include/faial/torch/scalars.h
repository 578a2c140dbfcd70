// PyTorch's scalar types, and the types in which sums of them are kept.
#pragma once

#include <cfloat>
#include <cuda_bf16.h>
#include <limits>
#include <stdint.h>

#define C10_HOST_DEVICE __host__ __device__
#define C10_DEVICE __device__
#define C10_HOST __host__
#define C10_ALWAYS_INLINE inline
#define C10_RESTRICT __restrict__
#define C10_UNUSED
#define C10_LIKELY(condition) (condition)
#define C10_UNLIKELY(condition) (condition)
#define C10_WARP_SIZE 32
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(threads)
#define C10_LAUNCH_BOUNDS_2(threads, blocks) __launch_bounds__(threads, blocks)

namespace c10 {

// Mixed with a built-in type, one of these computes as a `float`; with an integer, the result is narrowed again.
#define __FAIAL_TORCH_OPERATOR(Narrow, op)                                                                             \
  template <class Left, class Right,                                                                                   \
            class = __faial_if<__narrow_with<Narrow, Left, Right> || __narrow_with<Narrow, Right, Left>>>              \
  __FAIAL_BOTH Narrow operator op(Left a, Right b) {                                                                   \
    return (float)a op(float) b;                                                                                       \
  }                                                                                                                    \
  __FAIAL_WEAK_BOTH Narrow &operator op##=(Narrow &a, Narrow b) { return a = (float)a op(float) b; }
template <class Narrow, class One, class Other>
constexpr bool __narrow_with = __is_same(One, Narrow) && (__is_same(Other, Narrow) || __is_integral(Other));

#define __FAIAL_TORCH_FLOAT(Narrow, Native, Format)                                                                    \
  struct Narrow {                                                                                                      \
    unsigned short x;                                                                                                  \
    struct from_bits_t {};                                                                                             \
    static __FAIAL_BOTH constexpr from_bits_t from_bits() { return from_bits_t(); }                                    \
    Narrow() = default;                                                                                                \
    __FAIAL_BOTH constexpr Narrow(unsigned short bits, from_bits_t) : x(bits) {}                                       \
    __FAIAL_BOTH Narrow(float value) : x(Format::encode(value)) {}                                                     \
    __FAIAL_BOTH Narrow(const Native &value) : x(value.__x) {}                                                         \
    __FAIAL_BOTH operator float() const { return Format::decode(x); }                                                  \
    __FAIAL_BOTH operator Native() const { return Native##_raw{x}; }                                                   \
  };                                                                                                                   \
  __FAIAL_TORCH_OPERATOR(Narrow, +)                                                                                    \
  __FAIAL_TORCH_OPERATOR(Narrow, -)                                                                                    \
  __FAIAL_TORCH_OPERATOR(Narrow, *)                                                                                    \
  __FAIAL_TORCH_OPERATOR(Narrow, /)                                                                                    \
  __FAIAL_WEAK_BOTH Narrow operator-(Narrow a) { return -(float)a; }
__FAIAL_TORCH_FLOAT(Half, __half, __faial_half_format)
__FAIAL_TORCH_FLOAT(BFloat16, __nv_bfloat16, __faial_bfloat16_format)

// Applies `each(type, name)` to the scalar types.
#define __FAIAL_TORCH_TYPES(each)                                                                                      \
  each(uint8_t, Byte) each(int8_t, Char) each(int16_t, Short) each(int, Int) each(int64_t, Long) each(c10::Half, Half) \
  each(float, Float) each(double, Double) each(bool, Bool) each(c10::BFloat16, BFloat16) each(uint16_t, UInt16)        \
  each(uint32_t, UInt32) each(uint64_t, UInt64)
#define __FAIAL_TORCH_ENUMERATOR(Type, name) name,
enum class ScalarType : int8_t {
  __FAIAL_TORCH_TYPES(__FAIAL_TORCH_ENUMERATOR) ComplexHalf, ComplexFloat, ComplexDouble, Float8_e4m3fn, Float8_e5m2,
  Undefined
};

namespace impl {
template <ScalarType> struct ScalarTypeToCPPType;
template <ScalarType Kind> using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<Kind>::type;
} // namespace impl
template <class> struct CppTypeToScalarType;
#define __FAIAL_TORCH_TYPE(Type, name)                                                                                 \
  constexpr ScalarType k##name = ScalarType::name;                                                                     \
  template <> struct impl::ScalarTypeToCPPType<ScalarType::name> { typedef Type type; };                               \
  template <> struct CppTypeToScalarType<Type> { static constexpr ScalarType value = ScalarType::name; };
__FAIAL_TORCH_TYPES(__FAIAL_TORCH_TYPE)
constexpr ScalarType kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
constexpr ScalarType kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;

} // namespace c10

namespace at {
using namespace c10;

template <class Value> using opmath_type = typename __faial_choose<__is_class(Value), float, Value>::type;
template <class Value, bool OnDevice> struct AccumulateType {
  typedef typename __faial_choose<__is_same(Value, float) && !OnDevice, double, opmath_type<Value>>::type Real;
  typedef typename __faial_choose<__is_integral(Value) && !__is_same(Value, bool), int64_t, Real>::type type;
};
template <class Value, bool OnDevice> using acc_type = typename AccumulateType<Value, OnDevice>::type;
} // namespace at

#define __FAIAL_TORCH_LIMIT(Narrow, name, bits)                                                                        \
  static constexpr Narrow name() { return Narrow(bits, Narrow::from_bits()); }
#define __FAIAL_TORCH_LIMITS(Narrow, Format, fraction)                                                                 \
  template <> struct std::numeric_limits<Narrow> {                                                                     \
    static constexpr bool is_specialized = true, is_signed = true, is_integer = false, has_infinity = true;            \
    static constexpr int digits = fraction + 1;                                                                        \
    __FAIAL_TORCH_LIMIT(Narrow, min, 1 << fraction)                                                                    \
    __FAIAL_TORCH_LIMIT(Narrow, max, Format::overflow - 1)                                                             \
    __FAIAL_TORCH_LIMIT(Narrow, lowest, Format::sign + Format::overflow - 1)                                           \
    __FAIAL_TORCH_LIMIT(Narrow, epsilon, (Format::bias - fraction) << fraction)                                        \
    __FAIAL_TORCH_LIMIT(Narrow, infinity, Format::overflow)                                                            \
    __FAIAL_TORCH_LIMIT(Narrow, quiet_NaN, Format::nan)                                                                \
  };
__FAIAL_TORCH_LIMITS(c10::Half, __faial_half_format, 10)
__FAIAL_TORCH_LIMITS(c10::BFloat16, __faial_bfloat16_format, 7)
