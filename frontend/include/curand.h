// The host side of cuRAND, declared only.
#pragma once

#include <cuda_runtime.h>

typedef enum curandStatus { CURAND_STATUS_SUCCESS } curandStatus_t;
typedef enum curandRngType {
  CURAND_RNG_PSEUDO_DEFAULT, CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_MTGP32,
  CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_DEFAULT, CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64
} curandRngType_t;
typedef struct curandGenerator_st *curandGenerator_t;
typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];

__FAIAL_HOST_API(curandStatus_t, curandCreateGenerator)
__FAIAL_HOST_API(curandStatus_t, curandDestroyGenerator)
__FAIAL_HOST_API(curandStatus_t, curandSetPseudoRandomGeneratorSeed)
__FAIAL_HOST_API(curandStatus_t, curandSetStream)
__FAIAL_HOST_API(curandStatus_t, curandGenerate)
__FAIAL_HOST_API(curandStatus_t, curandGenerateUniform)
__FAIAL_HOST_API(curandStatus_t, curandGenerateUniformDouble)
__FAIAL_HOST_API(curandStatus_t, curandGenerateNormal)
__FAIAL_HOST_API(curandStatus_t, curandGenerateNormalDouble)
