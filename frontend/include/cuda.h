// The driver API's basic types. Kernels often include this for nothing, so it stays small.
#pragma once

#include <stdint.h>

#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif
#define CUDAAPI

typedef enum cudaError_enum {
  CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY, CUDA_ERROR_NOT_INITIALIZED, CUDA_ERROR_UNKNOWN
} CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef unsigned long long CUmemGenericAllocationHandle, CUtexObject;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
struct __align__(64) CUtensorMap { unsigned long long opaque[16]; };

enum {
  CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_LOCATION_TYPE_DEVICE,
  CU_MEM_ACCESS_FLAGS_PROT_READWRITE, CU_MEM_ALLOC_GRANULARITY_MINIMUM, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED
};
struct CUmemLocation { int type, id; };
struct CUmemAllocationProp { int type, requestedHandleTypes; CUmemLocation location; };
struct CUmemAccessDesc { CUmemLocation location; int flags; };

#define __FAIAL_DRIVER_API(name) CUresult name(...);
__FAIAL_DRIVER_API(cuInit)
__FAIAL_DRIVER_API(cuDeviceGet)
__FAIAL_DRIVER_API(cuDeviceGetAttribute)
__FAIAL_DRIVER_API(cuGetErrorName)
__FAIAL_DRIVER_API(cuGetErrorString)
__FAIAL_DRIVER_API(cuMemCreate)
__FAIAL_DRIVER_API(cuMemRelease)
__FAIAL_DRIVER_API(cuMemMap)
__FAIAL_DRIVER_API(cuMemUnmap)
__FAIAL_DRIVER_API(cuMemAddressReserve)
__FAIAL_DRIVER_API(cuMemAddressFree)
__FAIAL_DRIVER_API(cuMemSetAccess)
__FAIAL_DRIVER_API(cuMemGetAllocationGranularity)
