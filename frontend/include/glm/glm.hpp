// The core of GLM, for a checkout that lacks its copy. One that is found through `-I` comes first.
#pragma once

#include <cmath>
#include <faial/glm/quaternion.h>
#include <stdint.h>

namespace glm {

#define __FAIAL_GLM_VECTORS(prefix, Part)                                                                              \
  typedef vec<2, Part> prefix##vec2;                                                                                   \
  typedef vec<3, Part> prefix##vec3;                                                                                   \
  typedef vec<4, Part> prefix##vec4;
#define __FAIAL_GLM_MATRICES(prefix, columns, Part)                                                                    \
  typedef mat<columns, columns, Part> prefix##mat##columns;                                                            \
  typedef mat<columns, 2, Part> prefix##mat##columns##x2;                                                              \
  typedef mat<columns, 3, Part> prefix##mat##columns##x3;                                                              \
  typedef mat<columns, 4, Part> prefix##mat##columns##x4;
#define __FAIAL_GLM_REALS(prefix, Part)                                                                                \
  __FAIAL_GLM_VECTORS(prefix, Part)                                                                                    \
  __FAIAL_GLM_MATRICES(prefix, 2, Part) __FAIAL_GLM_MATRICES(prefix, 3, Part) __FAIAL_GLM_MATRICES(prefix, 4, Part)    \
  typedef qua<Part> prefix##quat;
__FAIAL_GLM_REALS(, float)
__FAIAL_GLM_REALS(f, float)
__FAIAL_GLM_REALS(d, double)
__FAIAL_GLM_VECTORS(i, int)
__FAIAL_GLM_VECTORS(u, unsigned)

#define __FAIAL_GLM_MAKE(size)                                                                                         \
  template <class Part> __FAIAL_BOTH vec<size, Part> make_vec##size(const Part *from) {                                \
    return __build<size>([&](int i) { return from[i]; });                                                              \
  }                                                                                                                    \
  template <class Part> __FAIAL_BOTH mat<size, size, Part> make_mat##size(const Part *from) {                          \
    return __columns<size>([&](int i) { return make_vec##size(from + i * size); });                                    \
  }
__FAIAL_GLM_MAKE(2)
__FAIAL_GLM_MAKE(3)
__FAIAL_GLM_MAKE(4)

template <int Size, class Part> __FAIAL_BOTH Part *value_ptr(vec<Size, Part> &a) { return &a.x; }
template <int Size, class Part> __FAIAL_BOTH const Part *value_ptr(const vec<Size, Part> &a) { return &a.x; }
template <int Width, int Height, class Part> __FAIAL_BOTH Part *value_ptr(mat<Width, Height, Part> &a) {
  return &a[0].x;
}
template <int Width, int Height, class Part> __FAIAL_BOTH const Part *value_ptr(const mat<Width, Height, Part> &a) {
  return &a[0].x;
}

} // namespace glm
