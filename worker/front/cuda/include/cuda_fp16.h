/* half and half2. */
#pragma once

#include <phasecheck/narrow_conversions.h>

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__
#define __PC_ONE __half
#define __PC_TWO __half2
#define __PC_NAME(before, after) before##half##after
#define __PC_RAW(count) __half##count##_raw
#define __PC_STORAGE _Float16
#include <phasecheck/narrow_floats.h>

typedef __half half, __nv_half, nv_half;
typedef __half2 half2, __nv_half2, nv_half2;

__PC_BOTH __half2 __half2half2(__half __a) { return {__a, __a}; }

namespace __pc
{
__device__ _Float16 __add_half(_Float16 *, _Float16) __PC_MARKER("atomic.add.device");
}
__PC_DEVICE __half atomicAdd(__half *__target, __half __value)
{
    __value.__x = __pc::__add_half(&__target->__x, __value.__x);
    return __value;
}

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
