// cuBLAS, declared only, so that the host code around a launch compiles.
#pragma once

#include <cuComplex.h>
#include <cuda_bf16.h>

typedef enum {
  CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_INVALID_VALUE,
  CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR, CUBLAS_STATUS_EXECUTION_FAILED,
  CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_LICENSE_ERROR
} cublasStatus_t;
typedef enum {
  CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C
} cublasOperation_t;
typedef enum {
  CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER
} cublasFillMode_t;
typedef enum {
  CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT
} cublasSideMode_t;
typedef enum {
  CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT
} cublasDiagType_t;
typedef enum {
  CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE
} cublasPointerMode_t;
typedef enum {
  CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH
} cublasMath_t;
typedef enum {
  CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP
} cublasGemmAlgo_t;
typedef enum {
  CUBLAS_COMPUTE_16F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32F_FAST_16F,
  CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32
} cublasComputeType_t;
typedef cudaDataType cublasDataType_t;
typedef struct cublasContext *cublasHandle_t;

const char *cublasGetStatusString(cublasStatus_t);

#define __FAIAL_BLAS(name) __FAIAL_HOST_API(cublasStatus_t, cublas##name)
#define __FAIAL_TYPED(name) __FAIAL_BLAS(S##name) __FAIAL_BLAS(D##name) __FAIAL_BLAS(H##name)
__FAIAL_BLAS(Create_v2) __FAIAL_BLAS(Destroy_v2) __FAIAL_BLAS(SetStream_v2)
__FAIAL_BLAS(Create) __FAIAL_BLAS(Destroy) __FAIAL_BLAS(SetStream) __FAIAL_BLAS(GetStream) __FAIAL_BLAS(SetMathMode)
__FAIAL_BLAS(GetMathMode) __FAIAL_BLAS(SetPointerMode) __FAIAL_BLAS(SetWorkspace) __FAIAL_BLAS(SetVector)
__FAIAL_BLAS(GetVector) __FAIAL_BLAS(SetMatrix) __FAIAL_BLAS(GetMatrix) __FAIAL_BLAS(GemmEx) __FAIAL_BLAS(SgemmEx)
__FAIAL_BLAS(GemmBatchedEx) __FAIAL_BLAS(GemmStridedBatchedEx)
__FAIAL_TYPED(gemm) __FAIAL_TYPED(gemmBatched) __FAIAL_TYPED(gemmStridedBatched) __FAIAL_TYPED(gemv) __FAIAL_TYPED(ger)
__FAIAL_TYPED(geam) __FAIAL_TYPED(axpy) __FAIAL_TYPED(copy) __FAIAL_TYPED(dot) __FAIAL_TYPED(nrm2) __FAIAL_TYPED(scal)
__FAIAL_TYPED(trsm) __FAIAL_TYPED(trsmBatched)
