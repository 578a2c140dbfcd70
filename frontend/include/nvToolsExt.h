// NVTX, declared only, so that the host code around a launch compiles.
#pragma once

#include <cuda_runtime.h>

__FAIAL_HOST_API(int, nvtxRangePush)
__FAIAL_HOST_API(int, nvtxRangePushA)
__FAIAL_HOST_API(int, nvtxRangePop)
__FAIAL_HOST_API(int, nvtxMarkA)
__FAIAL_HOST_API(int, nvtxNameCudaStreamA)
__FAIAL_HOST_API(int, nvtxNameCudaEventA)
