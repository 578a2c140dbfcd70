// The handle of cuDNN, declared only, so that the host code around a launch compiles.
#pragma once

#include <cuda_runtime.h>

typedef enum { CUDNN_STATUS_SUCCESS } cudnnStatus_t;
typedef struct cudnnContext *cudnnHandle_t;

const char *cudnnGetErrorString(cudnnStatus_t);
__FAIAL_HOST_API(cudnnStatus_t, cudnnCreate)
__FAIAL_HOST_API(cudnnStatus_t, cudnnDestroy)
__FAIAL_HOST_API(cudnnStatus_t, cudnnSetStream)
