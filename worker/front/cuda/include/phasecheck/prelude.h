/* What every CUDA or HIP file sees with no #include, as it does with nvcc. */
#pragma once
#pragma clang system_header

#include <phasecheck/qualifiers.h>

/* These overload functions of the standard library, and must come before its headers. */
#include <phasecheck/math.h>
#include <phasecheck/libc.h>

#include <phasecheck/standard.h>
#include <phasecheck/vectors.h>

#include <phasecheck/indices.h>

#include <phasecheck/atomics.h>
#include <phasecheck/ordered.h>
#include <phasecheck/barriers.h>
#include <phasecheck/warp.h>

#include <phasecheck/real_intrinsics.h>
#include <phasecheck/integer_intrinsics.h>
#include <phasecheck/memory.h>

#include <phasecheck/api_errors.h>
#include <phasecheck/api_devices.h>
#include <phasecheck/api_streams.h>
#include <phasecheck/api_memory.h>
#include <phasecheck/api_textures.h>
#include <phasecheck/api_graphs.h>

#include <phasecheck/textures.h>

/* Code such as the samples' helper_cuda.h tests these to learn which headers it has. */
#ifndef __HIP__
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#endif
