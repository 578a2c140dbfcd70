// GLM's quaternions. The real part is given first and stored last.
#pragma once

#include <faial/glm/matrix.h>

namespace glm {

template <class Part> struct qua {
  typedef Part value_type;
  Part x, y, z, w;

  qua() = default;
  __FAIAL_BOTH constexpr qua(Part w, Part x, Part y, Part z) : x(x), y(y), z(z), w(w) {}
  __FAIAL_BOTH constexpr qua(Part w, const vec<3, Part> &axis) : x(axis.x), y(axis.y), z(axis.z), w(w) {}
  __FAIAL_BOTH Part &operator[](int i) { return ((Part *)this)[i]; }
  __FAIAL_BOTH const Part &operator[](int i) const { return ((const Part *)this)[i]; }
  __FAIAL_BOTH vec<3, Part> __axis() const { return vec<3, Part>(x, y, z); }
};

#define __FAIAL_GLM_QUATERNION(name, parameters, ...)                                                                  \
  template <class Part> __FAIAL_BOTH qua<Part> name parameters { return qua<Part>(__VA_ARGS__); }

template <class Part> __FAIAL_BOTH Part dot(const qua<Part> &a, const qua<Part> &b) {
  return a.w * b.w + glm::dot(a.__axis(), b.__axis());
}
template <class Part> __FAIAL_BOTH Part length(const qua<Part> &a) { return ::sqrt(glm::dot(a, a)); }
__FAIAL_GLM_QUATERNION(operator+, (const qua<Part> &a, const qua<Part> &b), a.w + b.w, a.__axis() + b.__axis())
__FAIAL_GLM_QUATERNION(operator-, (const qua<Part> &a, const qua<Part> &b), a.w - b.w, a.__axis() - b.__axis())
__FAIAL_GLM_QUATERNION(operator-, (const qua<Part> &a), -a.w, -a.__axis())
__FAIAL_GLM_QUATERNION(operator*, (const qua<Part> &a, __faial_same<Part> b), a.w * b, a.__axis() * b)
__FAIAL_GLM_QUATERNION(operator*, (__faial_same<Part> a, const qua<Part> &b), b * a)
__FAIAL_GLM_QUATERNION(operator/, (const qua<Part> &a, __faial_same<Part> b), a.w / b, a.__axis() / b)
__FAIAL_GLM_QUATERNION(operator*, (const qua<Part> &a, const qua<Part> &b), a.w * b.w - glm::dot(a.__axis(), b.__axis()),
                       a.w * b.__axis() + b.w * a.__axis() + glm::cross(a.__axis(), b.__axis()))
__FAIAL_GLM_QUATERNION(conjugate, (const qua<Part> &a), a.w, -a.__axis())
__FAIAL_GLM_QUATERNION(inverse, (const qua<Part> &a), conjugate(a) / glm::dot(a, a))
__FAIAL_GLM_QUATERNION(normalize, (const qua<Part> &a),
                       glm::length(a) <= 0 ? qua<Part>(1, 0, 0, 0) : a / glm::length(a))
__FAIAL_GLM_QUATERNION(lerp, (const qua<Part> &a, const qua<Part> &b, Part share), a * (1 - share) + b * share)

template <class Part, class Other> __FAIAL_BOTH qua<Part> &operator*=(qua<Part> &a, const Other &b) {
  return a = a * b;
}

template <class Part> __FAIAL_BOTH vec<3, Part> operator*(const qua<Part> &a, const vec<3, Part> &b) {
  vec<3, Part> across = glm::cross(a.__axis(), b);
  return b + (across * a.w + glm::cross(a.__axis(), across)) * 2;
}
template <class Part> __FAIAL_BOTH vec<3, Part> rotate(const qua<Part> &a, const vec<3, Part> &b) { return a * b; }
template <class Part> __FAIAL_BOTH mat<3, 3, Part> mat3_cast(const qua<Part> &a) {
  return __columns<3>([&](int i) { return a * vec<3, Part>(i == 0, i == 1, i == 2); });
}

template <class Part> __FAIAL_BOTH qua<Part> slerp(const qua<Part> &a, const qua<Part> &b, Part share) {
  Part cosine = ::fabs(glm::dot(a, b));
  qua<Part> nearer = glm::dot(a, b) < 0 ? -b : b;
  if (cosine > 1 - epsilon<Part>()) return glm::lerp(a, nearer, share);
  Part angle = ::acos(cosine);
  return (a * ::sin((1 - share) * angle) + nearer * ::sin(share * angle)) / ::sin(angle);
}

// Each candidate is the quaternion times four times one of its parts. The largest such part is the most accurate.
template <class Part> __FAIAL_BOTH qua<Part> quat_cast(const mat<3, 3, Part> &m) {
  Part wx = m[1].z - m[2].y, wy = m[2].x - m[0].z, wz = m[0].y - m[1].x;
  Part xy = m[0].y + m[1].x, xz = m[2].x + m[0].z, yz = m[1].z + m[2].y;
  Part ww = 1 + m[0].x + m[1].y + m[2].z, xx = 1 + m[0].x - m[1].y - m[2].z;
  Part yy = 1 - m[0].x + m[1].y - m[2].z, zz = 1 - m[0].x - m[1].y + m[2].z;
  Part largest = ::max(::max(ww, xx), ::max(yy, zz));
  qua<Part> scaled = largest == ww   ? qua<Part>(ww, wx, wy, wz)
                     : largest == xx ? qua<Part>(wx, xx, xy, xz)
                     : largest == yy ? qua<Part>(wy, xy, yy, yz)
                                     : qua<Part>(wz, xz, yz, zz);
  return scaled / (2 * ::sqrt(largest));
}

} // namespace glm
