// CUDA's keywords, and the macros by which code recognises its compiler.
#pragma once

#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifndef __NVCC__
#define __NVCC__ 1
#endif
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __CUDA_ARCH_LIST__ __CUDA_ARCH__
#ifndef CUDART_VERSION
#define CUDART_VERSION 12040
#endif

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// The attribute `managed` leaves no cursor.
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ inline
#define __inline_hint__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(count)
#define __cluster_dims__(...)
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

// Shorthands for the built-in headers. The `_WEAK` forms make a function yield to one that the file defines.
#define __FAIAL_BOTH __attribute__((host, device))
#define __FAIAL_WEAK_BOTH template <class = void> __FAIAL_BOTH
#define __FAIAL_WEAK template <class = void> __device__
