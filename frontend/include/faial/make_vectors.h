// `make_float4` and its kin.
#pragma once

// A dependent type puts off checking the body until it is used, which makes the prelude faster to parse.
#define __FAIAL_MAKE(name, parameters, ...)                                                                            \
  template <class Vector = name> __FAIAL_BOTH constexpr Vector make_##name parameters { return Vector{__VA_ARGS__}; }
#define __FAIAL_MAKERS(name, Part)                                                                                     \
  __FAIAL_MAKE(name##1, (Part x), x)                                                                                   \
  __FAIAL_MAKE(name##2, (Part x, Part y), x, y)                                                                        \
  __FAIAL_MAKE(name##3, (Part x, Part y, Part z), x, y, z)                                                             \
  __FAIAL_MAKE(name##4, (Part x, Part y, Part z, Part w), x, y, z, w)

__FAIAL_EACH_VECTOR(__FAIAL_MAKERS)
