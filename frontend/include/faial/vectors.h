// The vector types, with the sizes and alignments of the programming guide, and their `make_` functions.
#pragma once

#define __FAIAL_VECTORS(name, Part)                                                                                    \
  struct name##1 { Part x; };                                                                                          \
  struct __align__(2 * sizeof(Part)) name##2 { Part x, y; };                                                           \
  struct name##3 { Part x, y, z; };                                                                                    \
  struct __align__(sizeof(Part) < 4 ? 4 * sizeof(Part) : 16) name##4 { Part x, y, z, w; };                             \
  __FAIAL_MAKE(name##1, (Part x), x)                                                                                   \
  __FAIAL_MAKE(name##2, (Part x, Part y), x, y)                                                                        \
  __FAIAL_MAKE(name##3, (Part x, Part y, Part z), x, y, z)                                                             \
  __FAIAL_MAKE(name##4, (Part x, Part y, Part z, Part w), x, y, z, w)
// A dependent type puts off checking the body until it is used, which makes the prelude faster to parse.
#define __FAIAL_MAKE(name, parameters, ...)                                                                            \
  template <class Vector = name> __FAIAL_BOTH constexpr Vector make_##name parameters { return Vector{__VA_ARGS__}; }

__FAIAL_VECTORS(char, signed char)
__FAIAL_VECTORS(uchar, unsigned char)
__FAIAL_VECTORS(short, short)
__FAIAL_VECTORS(ushort, unsigned short)
__FAIAL_VECTORS(int, int)
__FAIAL_VECTORS(uint, unsigned)
__FAIAL_VECTORS(long, long)
__FAIAL_VECTORS(ulong, unsigned long)
__FAIAL_VECTORS(longlong, long long)
__FAIAL_VECTORS(ulonglong, unsigned long long)
__FAIAL_VECTORS(float, float)
__FAIAL_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __FAIAL_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __FAIAL_BOTH constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
  __FAIAL_BOTH constexpr operator uint3() const { return uint3{x, y, z}; }
};
