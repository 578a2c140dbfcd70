// Sharing buffers with OpenGL, declared only.
#pragma once

#include <cuda_runtime.h>

__FAIAL_API(cudaGraphicsGLRegisterBuffer)
__FAIAL_API(cudaGraphicsGLRegisterImage)
