// The bfloat16 type: the upper half of a `float`.
#pragma once
#define __CUDA_BF16_H__

#include <cuda_fp16.h>
#include <faial/narrow_bits.h>

typedef __faial_format<8, 7> __faial_bfloat16_format;

#define __FAIAL_ONE __nv_bfloat16
#define __FAIAL_TWO __nv_bfloat162
#define __FAIAL_ONE_RAW __nv_bfloat16_raw
#define __FAIAL_TWO_RAW __nv_bfloat162_raw
#define __FAIAL_FORMAT __faial_bfloat16_format
#define __FAIAL_NAMED(before, after) before##bfloat16##after
#include <faial/narrow_float.h>

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

__FAIAL_WEAK_BOTH __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 a) { return __nv_bfloat162(a, a); }

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __float2bfloat16(1)
#define CUDART_INF_BF16 __ushort_as_bfloat16(__faial_bfloat16_format::overflow)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(__faial_bfloat16_format::overflow - 1)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(__faial_bfloat16_format::nan)
