// GLM's vectors, and the functions that it applies to each of their parts.
#pragma once

#include <math.h>

namespace glm {

typedef int length_t;
template <int Size, class Part> struct vec;

#define __FAIAL_GLM_VECTOR(size)                                                                                       \
  typedef Part value_type;                                                                                             \
  vec() = default;                                                                                                     \
  static __FAIAL_BOTH constexpr int length() { return size; }                                                          \
  __FAIAL_BOTH Part &operator[](int i) { return ((Part *)this)[i]; }                                                   \
  __FAIAL_BOTH const Part &operator[](int i) const { return ((const Part *)this)[i]; }
// A template, so that braces may narrow.
#define __FAIAL_GLM_FROM(...) template <__VA_ARGS__> __FAIAL_BOTH constexpr

template <class Part> struct vec<2, Part> {
  Part x, y;
  __FAIAL_GLM_VECTOR(2)
  __FAIAL_BOTH constexpr explicit vec(Part all) : x(all), y(all) {}
  __FAIAL_GLM_FROM(class First, class Second) vec(First x, Second y) : x(x), y(y) {}
  __FAIAL_GLM_FROM(int Size, class Other) vec(const vec<Size, Other> &a) : x(a.x), y(a.y) {}
};
template <class Part> struct vec<3, Part> {
  Part x, y, z;
  __FAIAL_GLM_VECTOR(3)
  __FAIAL_BOTH constexpr explicit vec(Part all) : x(all), y(all), z(all) {}
  __FAIAL_GLM_FROM(class First, class Second, class Third) vec(First x, Second y, Third z) : x(x), y(y), z(z) {}
  __FAIAL_GLM_FROM(class Other, class Third) vec(const vec<2, Other> &a, Third z) : x(a.x), y(a.y), z(z) {}
  __FAIAL_GLM_FROM(int Size, class Other, class = __faial_if<Size >= 3>)
  vec(const vec<Size, Other> &a) : x(a.x), y(a.y), z(a.z) {}
};
template <class Part> struct vec<4, Part> {
  Part x, y, z, w;
  __FAIAL_GLM_VECTOR(4)
  __FAIAL_BOTH constexpr explicit vec(Part all) : x(all), y(all), z(all), w(all) {}
  __FAIAL_GLM_FROM(class First, class Second, class Third, class Fourth)
  vec(First x, Second y, Third z, Fourth w) : x(x), y(y), z(z), w(w) {}
  __FAIAL_GLM_FROM(class Other, class Fourth) vec(const vec<3, Other> &a, Fourth w) : x(a.x), y(a.y), z(a.z), w(w) {}
  __FAIAL_GLM_FROM(class Other) vec(const vec<4, Other> &a) : x(a.x), y(a.y), z(a.z), w(a.w) {}
};

// The vector of `part(0)`, `part(1)` and so on.
template <int Size, class Function> __FAIAL_BOTH auto __build(Function part) {
  typedef vec<Size, decltype(part(0))> Result;
  if constexpr (Size == 2) return Result(part(0), part(1));
  else if constexpr (Size == 3) return Result(part(0), part(1), part(2));
  else return Result(part(0), part(1), part(2), part(3));
}

#define __FAIAL_GLM_EACH(name, parameters, ...)                                                                        \
  template <int Size, class Part> __FAIAL_BOTH vec<Size, Part> name parameters {                                       \
    return __build<Size>([&](int i) -> Part { return __VA_ARGS__; });                                                  \
  }
#define __FAIAL_GLM_OPERATOR(op)                                                                                       \
  __FAIAL_GLM_EACH(operator op, (const vec<Size, Part> &a, const vec<Size, Part> &b), a[i] op b[i])                    \
  __FAIAL_GLM_EACH(operator op, (const vec<Size, Part> &a, __faial_same<Part> b), a[i] op b)                           \
  __FAIAL_GLM_EACH(operator op, (__faial_same<Part> a, const vec<Size, Part> &b), a op b[i])                           \
  template <int Size, class Part, class Other>                                                                         \
  __FAIAL_BOTH vec<Size, Part> &operator op##=(vec<Size, Part> &a, const Other &b) {                                   \
    return a = a op b;                                                                                                 \
  }
__FAIAL_GLM_OPERATOR(+)
__FAIAL_GLM_OPERATOR(-)
__FAIAL_GLM_OPERATOR(*)
__FAIAL_GLM_OPERATOR(/)
__FAIAL_GLM_EACH(operator-, (const vec<Size, Part> &a), -a[i])

#define __FAIAL_GLM_MATH(name)                                                                                         \
  using ::name;                                                                                                        \
  __FAIAL_GLM_EACH(name, (const vec<Size, Part> &a), ::name(a[i]))
__FAIAL_GLM_MATH(abs) __FAIAL_GLM_MATH(floor) __FAIAL_GLM_MATH(ceil) __FAIAL_GLM_MATH(round) __FAIAL_GLM_MATH(sqrt)
__FAIAL_GLM_MATH(exp) __FAIAL_GLM_MATH(log) __FAIAL_GLM_MATH(sin) __FAIAL_GLM_MATH(cos) __FAIAL_GLM_MATH(tan)
__FAIAL_GLM_MATH(asin) __FAIAL_GLM_MATH(acos) __FAIAL_GLM_MATH(atan)
using ::max, ::min, ::pow;
__FAIAL_GLM_EACH(min, (const vec<Size, Part> &a, const vec<Size, Part> &b), ::min(a[i], b[i]))
__FAIAL_GLM_EACH(max, (const vec<Size, Part> &a, const vec<Size, Part> &b), ::max(a[i], b[i]))
__FAIAL_GLM_EACH(min, (const vec<Size, Part> &a, __faial_same<Part> b), ::min(a[i], b))
__FAIAL_GLM_EACH(max, (const vec<Size, Part> &a, __faial_same<Part> b), ::max(a[i], b))

template <class Real> __FAIAL_BOTH constexpr Real pi() { return M_PI; }
template <class Real> __FAIAL_BOTH constexpr Real epsilon() {
  return sizeof(Real) == 4 ? __FLT_EPSILON__ : __DBL_EPSILON__;
}
template <class Real> __FAIAL_BOTH Real atan(Real y, Real x) { return ::atan2(y, x); }
template <class Value, class Bound> __FAIAL_BOTH Value clamp(const Value &a, const Bound &low, const Bound &high) {
  return glm::min(glm::max(a, low), high);
}
template <class Value, class Share>
__FAIAL_BOTH __faial_if<!__is_same(Share, bool), Value> mix(Value a, Value b, Share share) {
  return a * (1 - share) + b * share;
}

template <int Size, class Part> __FAIAL_BOTH Part dot(const vec<Size, Part> &a, const vec<Size, Part> &b) {
  Part sum = a.x * b.x + a.y * b.y;
  if constexpr (Size > 2) sum += a.z * b.z;
  if constexpr (Size > 3) sum += a.w * b.w;
  return sum;
}
template <class Part> __FAIAL_BOTH vec<3, Part> cross(const vec<3, Part> &a, const vec<3, Part> &b) {
  return vec<3, Part>(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
template <int Size, class Part> __FAIAL_BOTH Part length(const vec<Size, Part> &a) { return ::sqrt(glm::dot(a, a)); }
template <int Size, class Part> __FAIAL_BOTH Part distance(const vec<Size, Part> &a, const vec<Size, Part> &b) {
  return glm::length(a - b);
}
template <int Size, class Part> __FAIAL_BOTH vec<Size, Part> normalize(const vec<Size, Part> &a) {
  return a * ::rsqrt(glm::dot(a, a));
}

} // namespace glm
