// A 16-bit float and a pair of them. `cuda_fp16.h` and `cuda_bf16.h` each include this once, having defined:
// - `__FAIAL_ONE`, `__FAIAL_TWO`, `__FAIAL_ONE_RAW` and `__FAIAL_TWO_RAW`, the names of the types;
// - `__FAIAL_FORMAT`, a `__faial_format`;
// - `__FAIAL_NAMED(before, after)`, which puts `half` or `bfloat16` between two parts of a name.
// Arithmetic is done in `double` and rounded once.

struct __FAIAL_ONE_RAW { unsigned short x; };
struct __align__(4) __FAIAL_TWO_RAW { unsigned short x, y; };

struct __FAIAL_ONE {
  unsigned short __x;

  __FAIAL_ONE() = default;
  __FAIAL_BOTH constexpr __FAIAL_ONE(__FAIAL_ONE_RAW raw) : __x(raw.x) {}
  template <class Value, __faial_if<__is_arithmetic(Value) || __is_enum(Value), int> = 0>
  __FAIAL_BOTH __FAIAL_ONE(Value value) : __x(__FAIAL_FORMAT::encode(value)) {}
  template <class Value, __faial_if<__is_class(Value), int> = 0, class = decltype((float)__faial_declval<Value>())>
  __FAIAL_BOTH explicit __FAIAL_ONE(const Value &value) : __x(__FAIAL_FORMAT::encode((float)value)) {}
  __FAIAL_BOTH operator float() const { return __FAIAL_FORMAT::decode(__x); }
  __FAIAL_BOTH operator __FAIAL_ONE_RAW() const { return __FAIAL_ONE_RAW{__x}; }
};

struct __align__(4) __FAIAL_TWO {
  __FAIAL_ONE x, y;

  __FAIAL_TWO() = default;
  __FAIAL_BOTH constexpr __FAIAL_TWO(__FAIAL_ONE x, __FAIAL_ONE y) : x(x), y(y) {}
  __FAIAL_BOTH __FAIAL_TWO(__FAIAL_TWO_RAW raw) : x(__FAIAL_ONE_RAW{raw.x}), y(__FAIAL_ONE_RAW{raw.y}) {}
  __FAIAL_BOTH operator __FAIAL_TWO_RAW() const { return __FAIAL_TWO_RAW{x.__x, y.__x}; }
};

#define __FAIAL_UNARY (__FAIAL_ONE a)
#define __FAIAL_BINARY (__FAIAL_ONE a, __FAIAL_ONE b)
#define __FAIAL_UNARY2 (__FAIAL_TWO a)
#define __FAIAL_BINARY2 (__FAIAL_TWO a, __FAIAL_TWO b)
// The result is a template parameter so that bodies are checked only when they are used.
#define __FAIAL_GIVES(Type, name, parameters, ...)                                                                     \
  template <class Result = Type> __FAIAL_BOTH Result name parameters { return Result(__VA_ARGS__); }

// Conversions.
#define __FAIAL_FROM(name, Value)                                                                                      \
  __FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(name, _rn), (Value a), a)                                                   \
  __FAIAL_FROM_DIRECTED(name, Value, _rz)                                                                              \
  __FAIAL_FROM_DIRECTED(name, Value, _ru) __FAIAL_FROM_DIRECTED(name, Value, _rd)
#define __FAIAL_FROM_DIRECTED(name, Value, mode)                                                                       \
  __FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(name, mode), (Value a),                                                     \
                __FAIAL_ONE_RAW{(unsigned short)__FAIAL_FORMAT::encode<__faial##mode>(a)})
#define __FAIAL_TO(name, Integer)                                                                                      \
  __FAIAL_GIVES(Integer, __FAIAL_NAMED(__, name##_rn), __FAIAL_UNARY, __faial_math<float>("rint", a))                  \
  __FAIAL_GIVES(Integer, __FAIAL_NAMED(__, name##_rz), __FAIAL_UNARY, (float)a)                                        \
  __FAIAL_GIVES(Integer, __FAIAL_NAMED(__, name##_ru), __FAIAL_UNARY, __faial_math<float>("ceil", a))                  \
  __FAIAL_GIVES(Integer, __FAIAL_NAMED(__, name##_rd), __FAIAL_UNARY, __faial_math<float>("floor", a))
__FAIAL_FROM(__float2, float)
__FAIAL_FROM(__short2, short)
__FAIAL_FROM(__ushort2, unsigned short)
__FAIAL_FROM(__int2, int)
__FAIAL_FROM(__uint2, unsigned)
__FAIAL_FROM(__ll2, long long)
__FAIAL_FROM(__ull2, unsigned long long)
__FAIAL_TO(2short, short)
__FAIAL_TO(2ushort, unsigned short)
__FAIAL_TO(2int, int)
__FAIAL_TO(2uint, unsigned)
__FAIAL_TO(2ll, long long)
__FAIAL_TO(2ull, unsigned long long)
__FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(__float2, ), (float a), a)
__FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(__double2, ), (double a), a)
__FAIAL_GIVES(float, __FAIAL_NAMED(__, 2float), __FAIAL_UNARY, a)
__FAIAL_GIVES(short, __FAIAL_NAMED(__, _as_short), __FAIAL_UNARY, a.__x)
__FAIAL_GIVES(unsigned short, __FAIAL_NAMED(__, _as_ushort), __FAIAL_UNARY, a.__x)
__FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(__short_as_, ), (short a), __FAIAL_ONE_RAW{(unsigned short)a})
__FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(__ushort_as_, ), (unsigned short a), __FAIAL_ONE_RAW{a})

// Pairs.
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(make_, 2), __FAIAL_BINARY, a, b)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__halves2, 2), __FAIAL_BINARY, a, b)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__float2, 2_rn), (float a), a, a)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__floats2, 2_rn), (float a, float b), a, b)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__float22, 2_rn), (float2 a), a.x, a.y)
__FAIAL_GIVES(float2, __FAIAL_NAMED(__, 22float2), __FAIAL_UNARY2, make_float2(a.x, a.y))
__FAIAL_GIVES(float, __low2float, __FAIAL_UNARY2, a.x)
__FAIAL_GIVES(float, __high2float, __FAIAL_UNARY2, a.y)
__FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(__low2, ), __FAIAL_UNARY2, a.x)
__FAIAL_GIVES(__FAIAL_ONE, __FAIAL_NAMED(__high2, ), __FAIAL_UNARY2, a.y)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__low2, 2), __FAIAL_UNARY2, a.x, a.x)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__high2, 2), __FAIAL_UNARY2, a.y, a.y)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__lows2, 2), __FAIAL_BINARY2, a.x, b.x)
__FAIAL_GIVES(__FAIAL_TWO, __FAIAL_NAMED(__highs2, 2), __FAIAL_BINARY2, a.y, b.y)
__FAIAL_GIVES(__FAIAL_TWO, __lowhigh2highlow, __FAIAL_UNARY2, a.y, a.x)

// Each defines a function of single values by an expression in `a`, `b` and `c`, and its twin for pairs.
#define __FAIAL_NARROW1(one, two, ...)                                                                                 \
  __FAIAL_GIVES(__FAIAL_ONE, one, __FAIAL_UNARY, __VA_ARGS__)                                                          \
  __FAIAL_GIVES(__FAIAL_TWO, two, __FAIAL_UNARY2, one(a.x), one(a.y))
#define __FAIAL_NARROW2(one, two, ...)                                                                                 \
  __FAIAL_GIVES(__FAIAL_ONE, one, __FAIAL_BINARY, __VA_ARGS__)                                                         \
  __FAIAL_GIVES(__FAIAL_TWO, two, __FAIAL_BINARY2, one(a.x, b.x), one(a.y, b.y))
#define __FAIAL_NARROW3(one, two, ...)                                                                                 \
  __FAIAL_GIVES(__FAIAL_ONE, one, (__FAIAL_ONE a, __FAIAL_ONE b, __FAIAL_ONE c), __VA_ARGS__)                          \
  __FAIAL_GIVES(__FAIAL_TWO, two, (__FAIAL_TWO a, __FAIAL_TWO b, __FAIAL_TWO c), one(a.x, b.x, c.x), one(a.y, b.y, c.y))
#define __FAIAL_CLAMPED(...) __faial_minimum(__faial_maximum(__VA_ARGS__, 0.0), 1.0)

// An operator takes two values of one type; mixed operands convert to `float`.
#define __FAIAL_OPERATOR(Type, Result, op, function)                                                                   \
  template <class Value> __FAIAL_BOTH __faial_if<__is_same(Value, Type), Result> operator op(Value a, Value b) {       \
    return function(a, b);                                                                                             \
  }
#define __FAIAL_ARITHMETIC(one, two, op)                                                                               \
  __FAIAL_NARROW2(one, two, (double)a op(double) b)                                                                    \
  __FAIAL_NARROW2(one##_rn, two##_rn, (double)a op(double) b)                                                          \
  __FAIAL_NARROW2(one##_sat, two##_sat, __FAIAL_CLAMPED((double)a op(double) b))                                       \
  __FAIAL_OPERATOR(__FAIAL_ONE, __FAIAL_ONE, op, one)                                                                  \
  __FAIAL_OPERATOR(__FAIAL_TWO, __FAIAL_TWO, op, two)                                                                  \
  __FAIAL_WEAK_BOTH __FAIAL_ONE &operator op##=(__FAIAL_ONE &a, __FAIAL_ONE b) { return a = one(a, b); }               \
  __FAIAL_WEAK_BOTH __FAIAL_TWO &operator op##=(__FAIAL_TWO &a, __FAIAL_TWO b) { return a = two(a, b); }
__FAIAL_ARITHMETIC(__hadd, __hadd2, +)
__FAIAL_ARITHMETIC(__hsub, __hsub2, -)
__FAIAL_ARITHMETIC(__hmul, __hmul2, *)
__FAIAL_ARITHMETIC(__hdiv, __h2div, /)
__FAIAL_NARROW3(__hfma, __hfma2, (double)a * (double)b + (double)c)
__FAIAL_NARROW3(__hfma_sat, __hfma2_sat, __FAIAL_CLAMPED((double)a * (double)b + (double)c))
__FAIAL_NARROW3(__hfma_relu, __hfma2_relu, __faial_maximum((double)a * (double)b + (double)c, 0.0))
__FAIAL_NARROW1(__hneg, __hneg2, __FAIAL_ONE_RAW{(unsigned short)(a.__x ^ 0x8000)})
__FAIAL_NARROW1(__habs, __habs2, __FAIAL_ONE_RAW{(unsigned short)(a.__x & 0x7fff)})
__FAIAL_NARROW2(__hmin, __hmin2, __faial_minimum<float>(a, b))
__FAIAL_NARROW2(__hmax, __hmax2, __faial_maximum<float>(a, b))
__FAIAL_NARROW2(__hmin_nan, __hmin2_nan, isnan(a) | isnan(b) ? __faial_nan : __faial_minimum<float>(a, b))
__FAIAL_NARROW2(__hmax_nan, __hmax2_nan, isnan(a) | isnan(b) ? __faial_nan : __faial_maximum<float>(a, b))
__FAIAL_GIVES(__FAIAL_ONE, operator-, __FAIAL_UNARY, __hneg(a))
__FAIAL_GIVES(__FAIAL_TWO, operator-, __FAIAL_UNARY2, __hneg2(a))

#define __FAIAL_NARROW_MATH(name) __FAIAL_NARROW1(h##name, h2##name, name##f(a))
__FAIAL_NARROW_MATH(ceil)
__FAIAL_NARROW_MATH(floor)
__FAIAL_NARROW_MATH(trunc)
__FAIAL_NARROW_MATH(rint)
__FAIAL_NARROW_MATH(sqrt)
__FAIAL_NARROW_MATH(rsqrt)
__FAIAL_NARROW_MATH(exp)
__FAIAL_NARROW_MATH(exp2)
__FAIAL_NARROW_MATH(exp10)
__FAIAL_NARROW_MATH(log)
__FAIAL_NARROW_MATH(log2)
__FAIAL_NARROW_MATH(log10)
__FAIAL_NARROW_MATH(sin)
__FAIAL_NARROW_MATH(cos)
__FAIAL_NARROW_MATH(tanh)
__FAIAL_NARROW1(hrcp, h2rcp, 1 / (double)a)

// Comparisons. Those whose name ends in `u` also hold if an operand is NaN.
#define __FAIAL_TEST(name, ...)                                                                                        \
  __FAIAL_GIVES(bool, __h##name, __FAIAL_BINARY, __VA_ARGS__)                                                          \
  __FAIAL_GIVES(__FAIAL_TWO, __h##name##2, __FAIAL_BINARY2, __h##name(a.x, b.x), __h##name(a.y, b.y))                  \
  __FAIAL_GIVES(bool, __hb##name##2, __FAIAL_BINARY2, __h##name(a.x, b.x) & __h##name(a.y, b.y))                       \
  __FAIAL_GIVES(unsigned, __h##name##2_mask, __FAIAL_BINARY2,                                                          \
                __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u)
#define __FAIAL_COMPARISON(name, op)                                                                                   \
  __FAIAL_TEST(name, !isnan(a) & !isnan(b) & ((float)a op(float) b))                                                   \
  __FAIAL_TEST(name##u, isnan(a) | isnan(b) | ((float)a op(float) b))
__FAIAL_COMPARISON(eq, ==)
__FAIAL_COMPARISON(ne, !=)
__FAIAL_COMPARISON(lt, <)
__FAIAL_COMPARISON(le, <=)
__FAIAL_COMPARISON(gt, >)
__FAIAL_COMPARISON(ge, >=)
__FAIAL_OPERATOR(__FAIAL_TWO, bool, ==, __hbeq2)
__FAIAL_OPERATOR(__FAIAL_TWO, bool, !=, __hbneu2)
__FAIAL_OPERATOR(__FAIAL_TWO, bool, <, __hblt2)
__FAIAL_OPERATOR(__FAIAL_TWO, bool, <=, __hble2)
__FAIAL_OPERATOR(__FAIAL_TWO, bool, >, __hbgt2)
__FAIAL_OPERATOR(__FAIAL_TWO, bool, >=, __hbge2)
__FAIAL_GIVES(bool, __hisnan, __FAIAL_UNARY, isnan(a))
__FAIAL_GIVES(__FAIAL_TWO, __hisnan2, __FAIAL_UNARY2, isnan(a.x), isnan(a.y))
__FAIAL_GIVES(int, __hisinf, __FAIAL_UNARY, isinf(a) ? (signbit(a) ? -1 : 1) : 0)

#define __FAIAL_NARROW_SHUFFLE(name)                                                                                   \
  __FAIAL_WEAK __FAIAL_ONE name(unsigned mask, __FAIAL_ONE a, unsigned operand, int width = 32) {                      \
    return __FAIAL_ONE_RAW{(unsigned short)name(mask, a.__x, operand, width)};                                         \
  }                                                                                                                    \
  __FAIAL_WEAK __FAIAL_TWO name(unsigned mask, __FAIAL_TWO a, unsigned operand, int width = 32) {                      \
    return __FAIAL_TWO(name(mask, a.x, operand, width), name(mask, a.y, operand, width));                              \
  }
__FAIAL_NARROW_SHUFFLE(__shfl_sync)
__FAIAL_NARROW_SHUFFLE(__shfl_up_sync)
__FAIAL_NARROW_SHUFFLE(__shfl_down_sync)
__FAIAL_NARROW_SHUFFLE(__shfl_xor_sync)

// The IR has no atomic sum of these types, so the access is exact and the value stored is unknown.
__FAIAL_WEAK __FAIAL_ONE atomicAdd(__FAIAL_ONE *address, __FAIAL_ONE) {
  unsigned short sum = __faial_havoc<unsigned short>("an atomic sum of 16-bit floats");
  return __FAIAL_ONE_RAW{__faial_atomic(__faial_exchange, __faial_grid, &address->__x, sum)};
}
__FAIAL_WEAK __FAIAL_TWO atomicAdd(__FAIAL_TWO *address, __FAIAL_TWO a) {
  return __FAIAL_TWO(atomicAdd(&address->x, a.x), atomicAdd(&address->y, a.y));
}

#undef __FAIAL_ONE
#undef __FAIAL_TWO
#undef __FAIAL_ONE_RAW
#undef __FAIAL_TWO_RAW
#undef __FAIAL_FORMAT
#undef __FAIAL_NAMED
