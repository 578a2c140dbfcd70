// IEEE half precision.
#pragma once
#define __CUDA_FP16_H__

#include <cuda_runtime.h>
#include <faial/narrow_bits.h>

typedef __faial_format<5, 10> __faial_half_format;

#define __FAIAL_ONE __half
#define __FAIAL_TWO __half2
#define __FAIAL_ONE_RAW __half_raw
#define __FAIAL_TWO_RAW __half2_raw
#define __FAIAL_FORMAT __faial_half_format
#define __FAIAL_NAMED(before, after) before##half##after
#include <faial/narrow_float.h>

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;

__FAIAL_WEAK_BOTH __half2 __half2half2(__half a) { return __half2(a, a); }

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __float2half(1)
#define CUDART_INF_FP16 __ushort_as_half(__faial_half_format::overflow)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(__faial_half_format::overflow - 1)
#define CUDART_NAN_FP16 __ushort_as_half(__faial_half_format::nan)
