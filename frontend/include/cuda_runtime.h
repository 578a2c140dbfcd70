// What nvcc includes in every file.
#pragma once
#define __CUDA_RUNTIME_H__

#include <cmath>
#include <limits.h>
#if __has_include(<new>)
#include <new>
#endif
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#if __has_include(<utility>)
#include <utility>
#endif

#include <cuda_runtime_api.h>
#include <faial/bits.h>
#include <faial/rounding.h>
#include <faial/simd.h>
#include <faial/surfaces.h>
#include <faial/texture_layers.h>

__device__ void *operator new(size_t, void *place) noexcept;
__device__ void operator delete(void *, void *place) noexcept;
