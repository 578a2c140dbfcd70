// What every file sees before its first line. The frontend force-includes this, with this folder as `-isystem`.
//
// Levels
// - Light, the default: the device language, with no system header. `prelude.rs` adds to it the parts of the full one
//   that a file mentions.
// - Sparse, with `-D__FAIAL_SPARSE_PRELUDE`, for a file that includes no library: the functions too are added only if
//   they are mentioned, so that a small kernel parses in milliseconds.
// - Full, with `-D__FAIAL_FULL_PRELUDE`, for a file that has errors at the light level: what nvcc includes unasked
//   (`cuda_runtime.h` and parts of the C library), and what older code uses with no include.
//
// Conventions
// - Only the functions of `intrinsics.h` and the five variables of `launch.h` are known to the frontend by name.
//   All else is plain CUDA, lowered like the user's. `__syncthreads`, `assert` and the annotations are macros.
// - A device function has a body. What is not modelled is `__faial_havoc` if it is only a value, and `__faial_gap`
//   if it may touch memory or wait. Host functions of the runtime and its libraries are declarations only.
// - Functions are templates, if need be with one unused parameter, so that a file's own definition wins over ours.
// - Those that the C library also declares (`memcpy`, `abs`, `printf`) are `__device__`; host code gets its own.
// - `<math.h>`, `<cmath>` and `<assert.h>` are ours, for host code too. The other standard headers are the machine's;
//   `resource/` stands in for clang's own and the C library's where those are not installed.
// - Lane and rank computations read all three axes of `threadIdx`. That is not the kernel mentioning those axes.
// - Template parameters are in CamelCase, since a file's macros (`N`, `T`) reach these headers too.
#pragma once
#pragma clang system_header

#include <faial/qualifiers.h>

#include <faial/intrinsics.h>
#include <faial/traits.h>

#include <faial/vectors.h>

#include <faial/launch.h>

#include <faial/annotations.h>
#include <faial/barriers.h>

#include <assert.h>

#ifndef __FAIAL_SPARSE_PRELUDE
#include <faial/atomics.h>
#include <faial/integers.h>
#include <faial/make_vectors.h>
#include <faial/math.h>
#include <faial/memory.h>
#include <faial/warp.h>

#include <math.h>
#endif

#ifdef __FAIAL_VECTOR_MATH
#include <faial/vector_math.h>
#endif

#ifdef __FAIAL_FULL_PRELUDE
#include <cuda_runtime.h>

#include <cooperative_groups.h>
#include <curand_kernel.h>
#include <math_constants.h>
#include <stdint.h>
#include <stdio.h>

#include <faial/alignas.h>
#endif
