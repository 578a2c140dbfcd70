// Surface references and objects. A surface is memory of the largest extent, accessed at its coordinates.
#pragma once

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum {
  cudaSurfaceType1D = 1, cudaSurfaceType2D, cudaSurfaceType3D, cudaSurfaceTypeCubemap = 0x0c,
  cudaSurfaceType1DLayered = 0xf1, cudaSurfaceType2DLayered, cudaSurfaceTypeCubemapLayered = 0xfc
};

typedef struct __faial_surface_byte { char byte; } *cudaSurfaceObject_t;
template <class Texel, int Kind = cudaSurfaceType1D> struct __attribute__((device_builtin_surface_type)) surface {
  char bytes[1L << 48];
};

__device__ inline char *__faial_surface_base(cudaSurfaceObject_t object) { return (char *)object; }
template <class Texel, int Kind> __device__ char *__faial_surface_base(surface<Texel, Kind> &reference) {
  return reference.bytes;
}

// The largest surface of a kind has `1 << WidthBits` bytes a row, and so on for its rows and planes.
template <int WidthBits, int HeightBits, int DepthBits> struct __faial_extent {
  // Outside it an access traps or does nothing. Where one is clamped to is not known.
  static __device__ bool holds(int x, int y, int z, cudaSurfaceBoundaryMode mode) {
    if (mode == cudaBoundaryModeClamp) __faial_gap("a surface access with clamped coordinates");
    return (x >= 0) & (x < 1 << WidthBits) & (y >= 0) & (y < 1 << HeightBits) & (z >= 0) & (z < 1 << DepthBits);
  }
  static __device__ char *at(char *base, int x, int y, int z) {
    return base + (x + (1L << WidthBits) * (y + (1L << HeightBits) * z));
  }
};
typedef __faial_extent<21, 16, 0> __faial_flat;
typedef __faial_extent<18, 14, 14> __faial_solid;
typedef __faial_extent<19, 15, 14> __faial_layered;

#define __FAIAL_SURFACE(name, Extent, x, y, z, ...)                                                                    \
  template <class Texel, class Surface>                                                                                \
  __device__ void name##write(Texel texel, Surface &&target, __VA_ARGS__,                                              \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                   \
    if (Extent::holds(x, y, z, mode)) *(Texel *)Extent::at(__faial_surface_base(target), x, y, z) = texel;             \
  }                                                                                                                    \
  template <class Texel, class Surface>                                                                                \
  __device__ Texel name##read(Surface &&source, __VA_ARGS__, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {    \
    Texel texel = {};                                                                                                  \
    if (Extent::holds(x, y, z, mode)) texel = *(Texel *)Extent::at(__faial_surface_base(source), x, y, z);             \
    return texel;                                                                                                      \
  }                                                                                                                    \
  template <class Texel, class Surface, class... Rest>                                                                 \
  __device__ void name##read(Texel *to, Surface &&source, int first, Rest... rest) {                                   \
    *to = name##read<Texel>(source, first, rest...);                                                                   \
  }
__FAIAL_SURFACE(surf1D, __faial_flat, x, 0, 0, int x)
__FAIAL_SURFACE(surf2D, __faial_flat, x, y, 0, int x, int y)
__FAIAL_SURFACE(surf3D, __faial_solid, x, y, z, int x, int y, int z)
__FAIAL_SURFACE(surf1DLayered, __faial_layered, x, 0, layer, int x, int layer)
__FAIAL_SURFACE(surf2DLayered, __faial_layered, x, y, layer, int x, int y, int layer)
__FAIAL_SURFACE(surfCubemap, __faial_layered, x, y, face, int x, int y, int face)
__FAIAL_SURFACE(surfCubemapLayered, __faial_layered, x, y, face, int x, int y, int face)
