// Surface references and objects. A surface is memory with room for the largest extents, and is accessed at its coordinates.
#pragma once

enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum {
  cudaSurfaceType1D = 1, cudaSurfaceType2D, cudaSurfaceType3D, cudaSurfaceTypeCubemap = 0x0c,
  cudaSurfaceType1DLayered = 0xf1, cudaSurfaceType2DLayered, cudaSurfaceTypeCubemapLayered = 0xfc
};

// In bytes, rows and planes.
constexpr long __faial_surface_width = 1L << 21, __faial_surface_height = 1L << 16, __faial_surface_depth = 1L << 15;

typedef struct __faial_surface_byte { char byte; } *cudaSurfaceObject_t;
template <class Texel, int Kind = cudaSurfaceType1D> struct __attribute__((device_builtin_surface_type)) surface {
  char bytes[__faial_surface_width * __faial_surface_height * __faial_surface_depth];
};

__device__ inline char *__faial_surface_base(cudaSurfaceObject_t object) { return (char *)object; }
template <class Texel, int Kind> __device__ char *__faial_surface_base(surface<Texel, Kind> &reference) {
  return reference.bytes;
}

// Outside every surface an access traps or does nothing. Where one is clamped to is not known.
__device__ inline bool __faial_on_surface(int x, int y, int z, cudaSurfaceBoundaryMode mode) {
  if (mode == cudaBoundaryModeClamp) __faial_gap("a surface access with clamped coordinates");
  return (x >= 0) & (x < __faial_surface_width) & (y >= 0) & (y < __faial_surface_height) & (z >= 0) &
         (z < __faial_surface_depth);
}
__device__ inline char *__faial_texel(char *base, int x, int y, int z) {
  return base + (x + __faial_surface_width * (y + __faial_surface_height * z));
}

#define __FAIAL_SURFACE(name, x, y, z, ...)                                                                            \
  template <class Texel, class Surface>                                                                                \
  __device__ void name##write(Texel texel, Surface &&target, __VA_ARGS__,                                              \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {                                   \
    if (__faial_on_surface(x, y, z, mode)) *(Texel *)__faial_texel(__faial_surface_base(target), x, y, z) = texel;     \
  }                                                                                                                    \
  template <class Texel, class Surface>                                                                                \
  __device__ Texel name##read(Surface &&source, __VA_ARGS__, cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {    \
    Texel texel = {};                                                                                                  \
    if (__faial_on_surface(x, y, z, mode)) texel = *(Texel *)__faial_texel(__faial_surface_base(source), x, y, z);     \
    return texel;                                                                                                      \
  }                                                                                                                    \
  template <class Texel, class Surface, class... Rest>                                                                 \
  __device__ void name##read(Texel *to, Surface &&source, int first, Rest... rest) {                                   \
    *to = name##read<Texel>(source, first, rest...);                                                                   \
  }
__FAIAL_SURFACE(surf1D, x, 0, 0, int x)
__FAIAL_SURFACE(surf2D, x, y, 0, int x, int y)
__FAIAL_SURFACE(surf3D, x, y, z, int x, int y, int z)
__FAIAL_SURFACE(surf1DLayered, x, 0, layer, int x, int layer)
__FAIAL_SURFACE(surf2DLayered, x, y, layer, int x, int y, int layer)
__FAIAL_SURFACE(surfCubemap, x, y, face, int x, int y, int face)
__FAIAL_SURFACE(surfCubemapLayered, x, y, face, int x, int y, int face)
