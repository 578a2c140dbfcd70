// GLM's matrices: `Width` columns of `Height` parts each.
#pragma once

#include <faial/glm/vector.h>

namespace glm {

template <int Width, int Height, class Part> struct mat {
  typedef Part value_type;
  typedef vec<Height, Part> col_type;
  col_type columns[Width];

  mat() = default;
  __FAIAL_BOTH explicit mat(Part diagonal) {
    for (int i = 0; i < Width; i++)
      columns[i] = __build<Height>([&](int row) { return row == i ? diagonal : Part(0); });
  }
  // From columns, or from parts column by column.
  template <class... Items, class = __faial_if<sizeof...(Items) == Width || sizeof...(Items) == Width * Height>>
  __FAIAL_BOTH mat(Items... items) {
    typedef typename __faial_choose<sizeof...(Items) == Width, col_type, Part>::type Item;
    int next = 0;
    ((((Item *)columns)[next++] = Item(items)), ...);
  }
  // Cut, or padded as the identity is.
  template <int OtherWidth, int OtherHeight, class Other>
  __FAIAL_BOTH mat(const mat<OtherWidth, OtherHeight, Other> &a) {
    for (int i = 0; i < Width; i++) {
      columns[i] = __build<Height>(
          [&](int row) { return i < OtherWidth && row < OtherHeight ? Part(a[i][row]) : Part(i == row); });
    }
  }
  static __FAIAL_BOTH constexpr int length() { return Width; }
  __FAIAL_BOTH col_type &operator[](int i) { return columns[i]; }
  __FAIAL_BOTH const col_type &operator[](int i) const { return columns[i]; }
};

// The matrix of `column(0)`, `column(1)` and so on.
template <int Width, class Function> __FAIAL_BOTH auto __columns(Function column) {
  typedef decltype(column(0)) Column;
  mat<Width, Column::length(), typename Column::value_type> result;
  result.columns[0] = column(0);
  result.columns[1] = column(1);
  if constexpr (Width > 2) result.columns[2] = column(2);
  if constexpr (Width > 3) result.columns[3] = column(3);
  return result;
}

#define __FAIAL_GLM_MATRIX template <int Width, int Height, class Part> __FAIAL_BOTH
#define __FAIAL_GLM_COLUMNS(name, parameters, ...)                                                                     \
  __FAIAL_GLM_MATRIX mat<Width, Height, Part> name parameters {                                                        \
    return __columns<Width>([&](int i) { return __VA_ARGS__; });                                                       \
  }
#define __FAIAL_GLM_MATRIX_OPERATOR(op)                                                                                \
  __FAIAL_GLM_COLUMNS(operator op, (const mat<Width, Height, Part> &a, __faial_same<Part> b), a[i] op b)               \
  __FAIAL_GLM_COLUMNS(operator op, (__faial_same<Part> a, const mat<Width, Height, Part> &b), a op b[i])               \
  template <int Width, int Height, class Part, class Other>                                                            \
  __FAIAL_BOTH mat<Width, Height, Part> &operator op##=(mat<Width, Height, Part> &a, const Other &b) {                 \
    return a = a op b;                                                                                                 \
  }
__FAIAL_GLM_MATRIX_OPERATOR(+)
__FAIAL_GLM_MATRIX_OPERATOR(-)
__FAIAL_GLM_MATRIX_OPERATOR(*)
__FAIAL_GLM_MATRIX_OPERATOR(/)
__FAIAL_GLM_COLUMNS(operator+, (const mat<Width, Height, Part> &a, const mat<Width, Height, Part> &b), a[i] + b[i])
__FAIAL_GLM_COLUMNS(operator-, (const mat<Width, Height, Part> &a, const mat<Width, Height, Part> &b), a[i] - b[i])
__FAIAL_GLM_COLUMNS(operator-, (const mat<Width, Height, Part> &a), -a[i])
__FAIAL_GLM_COLUMNS(outerProduct, (const vec<Height, Part> &column, const vec<Width, Part> &row), column * row[i])

__FAIAL_GLM_MATRIX vec<Height, Part> operator*(const mat<Width, Height, Part> &a, const vec<Width, Part> &b) {
  vec<Height, Part> sum = a[0] * b.x + a[1] * b.y;
  if constexpr (Width > 2) sum += a[2] * b.z;
  if constexpr (Width > 3) sum += a[3] * b.w;
  return sum;
}
__FAIAL_GLM_MATRIX vec<Width, Part> operator*(const vec<Height, Part> &a, const mat<Width, Height, Part> &b) {
  return __build<Width>([&](int i) { return glm::dot(a, b[i]); });
}
template <int Width, int Inner, int Height, class Part>
__FAIAL_BOTH mat<Width, Height, Part> operator*(const mat<Inner, Height, Part> &a, const mat<Width, Inner, Part> &b) {
  return __columns<Width>([&](int i) { return a * b[i]; });
}
__FAIAL_GLM_MATRIX mat<Height, Width, Part> transpose(const mat<Width, Height, Part> &a) {
  return __columns<Height>([&](int row) { return __build<Width>([&](int i) { return a[i][row]; }); });
}

template <class Part> __FAIAL_BOTH Part determinant(const mat<2, 2, Part> &a) {
  return a[0].x * a[1].y - a[1].x * a[0].y;
}
template <class Part> __FAIAL_BOTH Part determinant(const mat<3, 3, Part> &a) {
  return glm::dot(a[0], glm::cross(a[1], a[2]));
}
template <class Part> __FAIAL_BOTH mat<2, 2, Part> inverse(const mat<2, 2, Part> &a) {
  return mat<2, 2, Part>(a[1].y, -a[0].y, -a[1].x, a[0].x) / determinant(a);
}
template <class Part> __FAIAL_BOTH mat<3, 3, Part> inverse(const mat<3, 3, Part> &a) {
  return transpose(mat<3, 3, Part>(glm::cross(a[1], a[2]), glm::cross(a[2], a[0]), glm::cross(a[0], a[1]))) /
         determinant(a);
}

} // namespace glm
