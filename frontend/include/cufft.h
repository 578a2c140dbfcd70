// cuFFT, declared only, so that the host code around a launch compiles.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime.h>

typedef enum { CUFFT_SUCCESS } cufftResult, cufftResult_t;
typedef enum {
  CUFFT_R2C, CUFFT_C2R, CUFFT_C2C, CUFFT_D2Z, CUFFT_Z2D, CUFFT_Z2Z
} cufftType;
enum { CUFFT_FORWARD = -1, CUFFT_INVERSE = 1 };
typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;

#define __FAIAL_FFT(name) __FAIAL_HOST_API(cufftResult, cufft##name)
__FAIAL_FFT(Plan1d) __FAIAL_FFT(Plan2d) __FAIAL_FFT(Plan3d) __FAIAL_FFT(PlanMany) __FAIAL_FFT(Destroy)
__FAIAL_FFT(SetStream) __FAIAL_FFT(ExecR2C) __FAIAL_FFT(ExecC2R) __FAIAL_FFT(ExecC2C) __FAIAL_FFT(ExecD2Z)
__FAIAL_FFT(ExecZ2D) __FAIAL_FFT(ExecZ2Z)
