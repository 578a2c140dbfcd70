// The handle of cuSPARSE, declared only, so that the host code around a launch compiles.
#pragma once

#include <cuda_fp16.h>

typedef enum { CUSPARSE_STATUS_SUCCESS } cusparseStatus_t;
typedef struct cusparseContext *cusparseHandle_t;

const char *cusparseGetErrorString(cusparseStatus_t);
__FAIAL_HOST_API(cusparseStatus_t, cusparseCreate)
__FAIAL_HOST_API(cusparseStatus_t, cusparseDestroy)
__FAIAL_HOST_API(cusparseStatus_t, cusparseSetStream)
