// Arithmetic on vector types, which the CUDA samples define and kernels cut out of them use with no include.
#pragma once

#include <faial/integers.h>
#include <faial/make_vectors.h>
#include <faial/math.h>

// Applies `part(field, ...)` to each field.
#define __FAIAL_EACH2(part, ...) part(x, __VA_ARGS__), part(y, __VA_ARGS__)
#define __FAIAL_EACH3(part, ...) __FAIAL_EACH2(part, __VA_ARGS__), part(z, __VA_ARGS__)
#define __FAIAL_EACH4(part, ...) __FAIAL_EACH3(part, __VA_ARGS__), part(w, __VA_ARGS__)
#define __FAIAL_BY_VECTOR(field, op) a.field op b.field
#define __FAIAL_BY_SCALAR(field, op) a.field op b
#define __FAIAL_OF_SCALAR(field, op) a op b.field
#define __FAIAL_APPLY1(field, function) function(a.field)
#define __FAIAL_APPLY2(field, function) function(a.field, b.field)
#define __FAIAL_REPEAT(field, value) value

// The result is a template parameter so that bodies are checked only when they are used.
#define __FAIAL_VECTOR_FUNCTION(Vector, name, parameters, ...)                                                         \
  template <class Result = Vector> __FAIAL_BOTH Result name parameters { return Result{__VA_ARGS__}; }

#define __FAIAL_VECTOR_OPERATOR(Vector, Part, each, op)                                                                \
  __FAIAL_VECTOR_FUNCTION(Vector, operator op, (Vector a, Vector b), each(__FAIAL_BY_VECTOR, op))                      \
  __FAIAL_VECTOR_FUNCTION(Vector, operator op, (Vector a, Part b), each(__FAIAL_BY_SCALAR, op))                        \
  __FAIAL_VECTOR_FUNCTION(Vector, operator op, (Part a, Vector b), each(__FAIAL_OF_SCALAR, op))                        \
  __FAIAL_WEAK_BOTH void operator op##=(Vector &a, Vector b) { each(__FAIAL_BY_VECTOR, op##=); }                       \
  __FAIAL_WEAK_BOTH void operator op##=(Vector &a, Part b) { each(__FAIAL_BY_SCALAR, op##=); }

#define __FAIAL_VECTOR_ARITHMETIC(Vector, Part, each)                                                                  \
  __FAIAL_VECTOR_OPERATOR(Vector, Part, each, +)                                                                       \
  __FAIAL_VECTOR_OPERATOR(Vector, Part, each, -)                                                                       \
  __FAIAL_VECTOR_OPERATOR(Vector, Part, each, *)                                                                       \
  __FAIAL_VECTOR_OPERATOR(Vector, Part, each, /)                                                                       \
  __FAIAL_VECTOR_FUNCTION(Vector, operator-, (Vector a), each(__FAIAL_APPLY1, -))                                      \
  __FAIAL_VECTOR_FUNCTION(Vector, make_##Vector, (Part a), each(__FAIAL_REPEAT, a))                                    \
  __FAIAL_VECTOR_FUNCTION(Vector, min, (Vector a, Vector b), each(__FAIAL_APPLY2, __faial_minimum))                    \
  __FAIAL_VECTOR_FUNCTION(Vector, max, (Vector a, Vector b), each(__FAIAL_APPLY2, __faial_maximum))                    \
  __FAIAL_WEAK_BOTH Part dot(Vector a, Vector b) { return __faial_sum(each(__FAIAL_BY_VECTOR, *)); }                   \
  __FAIAL_WEAK_BOTH Vector clamp(Vector a, Vector low, Vector high) { return max(low, min(a, high)); }                 \
  __FAIAL_WEAK_BOTH Vector clamp(Vector a, Part low, Part high) {                                                      \
    return clamp(a, make_##Vector(low), make_##Vector(high));                                                          \
  }

#define __FAIAL_VECTOR_GEOMETRY(Vector, each)                                                                          \
  __FAIAL_VECTOR_FUNCTION(Vector, fminf, (Vector a, Vector b), each(__FAIAL_APPLY2, __faial_minimum))                  \
  __FAIAL_VECTOR_FUNCTION(Vector, fmaxf, (Vector a, Vector b), each(__FAIAL_APPLY2, __faial_maximum))                  \
  __FAIAL_VECTOR_FUNCTION(Vector, floorf, (Vector a), each(__FAIAL_APPLY1, floorf))                                    \
  __FAIAL_VECTOR_FUNCTION(Vector, fabs, (Vector a), each(__FAIAL_APPLY1, fabsf))                                       \
  __FAIAL_WEAK_BOTH float length(Vector a) { return sqrtf(dot(a, a)); }                                                \
  __FAIAL_WEAK_BOTH Vector normalize(Vector a) { return a * rsqrtf(dot(a, a)); }                                       \
  __FAIAL_WEAK_BOTH Vector lerp(Vector a, Vector b, float share) { return a + share * (b - a); }

template <class Part, class... Rest> __FAIAL_BOTH Part __faial_sum(Part first, Rest... rest) {
  return (first + ... + rest);
}

// Each type takes milliseconds to parse, so `prelude.rs` asks for those that a file mentions.
#ifdef __FAIAL_MATH_ON_float2
__FAIAL_VECTOR_ARITHMETIC(float2, float, __FAIAL_EACH2)
__FAIAL_VECTOR_GEOMETRY(float2, __FAIAL_EACH2)
#endif
#ifdef __FAIAL_MATH_ON_float3
__FAIAL_VECTOR_ARITHMETIC(float3, float, __FAIAL_EACH3)
__FAIAL_VECTOR_GEOMETRY(float3, __FAIAL_EACH3)
__FAIAL_VECTOR_FUNCTION(float3, cross, (float3 a, float3 b), a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z,
                        a.x * b.y - a.y * b.x)
__FAIAL_WEAK_BOTH float3 reflect(float3 ray, float3 normal) { return ray - 2.0f * normal * dot(normal, ray); }
#endif
#ifdef __FAIAL_MATH_ON_float4
__FAIAL_VECTOR_ARITHMETIC(float4, float, __FAIAL_EACH4)
__FAIAL_VECTOR_GEOMETRY(float4, __FAIAL_EACH4)
#endif
#ifdef __FAIAL_MATH_ON_int2
__FAIAL_VECTOR_ARITHMETIC(int2, int, __FAIAL_EACH2)
#endif
#ifdef __FAIAL_MATH_ON_int3
__FAIAL_VECTOR_ARITHMETIC(int3, int, __FAIAL_EACH3)
#endif
#ifdef __FAIAL_MATH_ON_int4
__FAIAL_VECTOR_ARITHMETIC(int4, int, __FAIAL_EACH4)
#endif
#ifdef __FAIAL_MATH_ON_uint2
__FAIAL_VECTOR_ARITHMETIC(uint2, unsigned, __FAIAL_EACH2)
#endif
#ifdef __FAIAL_MATH_ON_uint3
__FAIAL_VECTOR_ARITHMETIC(uint3, unsigned, __FAIAL_EACH3)
#endif
#ifdef __FAIAL_MATH_ON_uint4
__FAIAL_VECTOR_ARITHMETIC(uint4, unsigned, __FAIAL_EACH4)
#endif

#define __FAIAL_VECTOR_RESIZING(name, Part)                                                                            \
  __FAIAL_VECTOR_FUNCTION(name##2, make_##name##2, (name##3 a), a.x, a.y)                                              \
  __FAIAL_VECTOR_FUNCTION(name##3, make_##name##3, (name##4 a), a.x, a.y, a.z)                                         \
  __FAIAL_VECTOR_FUNCTION(name##3, make_##name##3, (name##2 a, Part z = 0), a.x, a.y, z)                               \
  __FAIAL_VECTOR_FUNCTION(name##4, make_##name##4, (name##3 a, Part w = 0), a.x, a.y, a.z, w)
__FAIAL_VECTOR_RESIZING(float, float)
__FAIAL_VECTOR_RESIZING(int, int)
__FAIAL_VECTOR_RESIZING(uint, unsigned)

#define __FAIAL_VECTOR_CONVERSION(to, from)                                                                            \
  __FAIAL_VECTOR_FUNCTION(to##2, make_##to##2, (from##2 a), __FAIAL_EACH2(__FAIAL_APPLY1, (to)))                       \
  __FAIAL_VECTOR_FUNCTION(to##3, make_##to##3, (from##3 a), __FAIAL_EACH3(__FAIAL_APPLY1, (to)))                       \
  __FAIAL_VECTOR_FUNCTION(to##4, make_##to##4, (from##4 a), __FAIAL_EACH4(__FAIAL_APPLY1, (to)))
__FAIAL_VECTOR_CONVERSION(float, int)
__FAIAL_VECTOR_CONVERSION(float, uint)
__FAIAL_VECTOR_CONVERSION(int, float)
__FAIAL_VECTOR_CONVERSION(int, uint)
__FAIAL_VECTOR_CONVERSION(uint, int)

// Files often have a template of their own with these names. A parameter of this type makes ours the worse match.
template <class Value, bool Exact = false> struct __faial_last_resort {
  Value value;
  template <class From, class = __faial_if<Exact ? __is_same(From, Value) : __is_arithmetic(From)>>
  __FAIAL_BOTH __faial_last_resort(From from) : value(from) {}
};
#define __FAIAL_CLAMP(Value)                                                                                           \
  __FAIAL_WEAK_BOTH Value clamp(__faial_last_resort<Value, true> x, __faial_last_resort<Value> low,                    \
                                __faial_last_resort<Value> high) {                                                     \
    return __faial_maximum(low.value, __faial_minimum(x.value, high.value));                                           \
  }
__FAIAL_CLAMP(float)
__FAIAL_CLAMP(int)
__FAIAL_CLAMP(unsigned)
__FAIAL_WEAK_BOTH float lerp(__faial_last_resort<float> a, __faial_last_resort<float> b,
                             __faial_last_resort<float> share) {
  return a.value + share.value * (b.value - a.value);
}
