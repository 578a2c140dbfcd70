// The vector types, with the sizes and alignments of the programming guide.
#pragma once

#define __FAIAL_VECTORS(name, Part)                                                                                    \
  struct name##1 { Part x; };                                                                                          \
  struct __align__(2 * sizeof(Part)) name##2 { Part x, y; };                                                           \
  struct name##3 { Part x, y, z; };                                                                                    \
  struct __align__(sizeof(Part) < 4 ? 4 * sizeof(Part) : 16) name##4 { Part x, y, z, w; };

// Applies a macro to the name and the part of each family.
#define __FAIAL_EACH_VECTOR(apply)                                                                                     \
  apply(char, signed char) apply(uchar, unsigned char) apply(short, short) apply(ushort, unsigned short)               \
  apply(int, int) apply(uint, unsigned) apply(long, long) apply(ulong, unsigned long) apply(longlong, long long)       \
  apply(ulonglong, unsigned long long) apply(float, float) apply(double, double)

__FAIAL_EACH_VECTOR(__FAIAL_VECTORS)

struct dim3 {
  unsigned x, y, z;
  __FAIAL_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __FAIAL_BOTH constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
  __FAIAL_BOTH constexpr operator uint3() const { return uint3{x, y, z}; }
};
