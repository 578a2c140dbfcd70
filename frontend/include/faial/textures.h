// Texture references and objects. A fetch gives an unknown value, and is no access.
#pragma once

#include <driver_types.h>

enum {
  cudaTextureType1D = 1, cudaTextureType2D, cudaTextureType3D, cudaTextureTypeCubemap = 0x0c,
  cudaTextureType1DLayered = 0xf1, cudaTextureType2DLayered, cudaTextureTypeCubemapLayered = 0xfc
};
typedef unsigned long long cudaTextureObject_t;

template <class Texel, int Kind = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
  int normalized;
  cudaTextureFilterMode filterMode;
  cudaTextureAddressMode addressMode[3];
  cudaChannelFormatDesc channelDesc;
};

// A normalized fetch gives as many floats as the texel has parts.
template <class Texel, int Parts = sizeof(Texel) / sizeof(Texel::x)>
__FAIAL_BOTH
    typename __faial_choose<Parts == 4, float4, typename __faial_choose<Parts == 2, float2, float1>::type>::type
    __faial_normalized(Texel *);
__FAIAL_BOTH float __faial_normalized(void *);
template <class Texel, cudaTextureReadMode Mode>
using __faial_fetched =
    typename __faial_choose<Mode == cudaReadModeElementType, Texel, decltype(__faial_normalized((Texel *)0))>::type;

#define __FAIAL_FETCH(name)                                                                                            \
  template <class Texel, int Kind, cudaTextureReadMode Mode, class... Coordinates>                                     \
  __device__ __faial_fetched<Texel, Mode> name(const texture<Texel, Kind, Mode> &, Coordinates...) {                   \
    return __faial_havoc<__faial_fetched<Texel, Mode>>("a texture fetch");                                             \
  }                                                                                                                    \
  template <class Texel, class... Coordinates> __device__ Texel name(cudaTextureObject_t, Coordinates...) {            \
    return __faial_havoc<Texel>("a texture fetch");                                                                    \
  }                                                                                                                    \
  template <class Texel, class... Coordinates> __device__ void name(Texel *to, cudaTextureObject_t, Coordinates...) {  \
    *to = __faial_havoc<Texel>("a texture fetch");                                                                     \
  }
__FAIAL_FETCH(tex1Dfetch)
__FAIAL_FETCH(tex1D)
__FAIAL_FETCH(tex2D)
__FAIAL_FETCH(tex3D)
