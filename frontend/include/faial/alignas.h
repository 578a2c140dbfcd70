// nvcc accepts `__shared__ alignas(16) float tile[64]`. Clang takes only GNU attributes in that place.
#pragma once

template <size_t Bytes> __FAIAL_BOTH constexpr size_t __faial_alignment() { return Bytes ? Bytes : 1; }
template <class Type> __FAIAL_BOTH constexpr size_t __faial_alignment() { return alignof(Type); }
#define alignas(...) __attribute__((aligned(__faial_alignment<__VA_ARGS__>())))
