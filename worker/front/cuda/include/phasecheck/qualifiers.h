/* The qualifiers and macros that nvcc and hipcc define, and those that our other headers use. */
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
/* It stands for `alignas`, with a number or a type; see worker/front/toolchain/nvcc_syntax.c. */
template <class _Tp> constexpr unsigned long __pc_alignment() { return alignof(_Tp); }
template <unsigned long _Bytes> constexpr unsigned long __pc_alignment() { return _Bytes; }
#define __pc_al(...) __attribute__((aligned(__pc_alignment<__VA_ARGS__>())))
#define __maxnreg__(count)
#define __cluster_dims__(...) _Pragma("GCC error \"clusters of blocks are not supported\"")
#define __device_builtin__

#ifdef __HIP__
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#ifndef __HIPCC__
#define __HIPCC__ 1
#endif
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif
#define HIP_VERSION_MAJOR 7
#define HIP_VERSION_MINOR 0
#define HIP_VERSION_PATCH 0
#define HIP_VERSION 70000000
/* A name of the runtime API, which differs between the two languages only in its prefix. */
#define __PC(name) hip##name
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 4
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define CUDART_VERSION 12040
#define CUDARTAPI
#define CUDART_CB
#define __PC(name) cuda##name
#endif

/* A function with no debug information is library code, whose findings are placed at its call. */
#define __PC_INLINE inline __attribute__((nodebug))
#define __PC_DEVICE __device__ __PC_INLINE
#define __PC_BOTH __host__ __device__ __PC_INLINE
/* In the namespace __pc_stand_in, this serves a file that only declares its namesake. */
#define __PC_STAND_IN __PC_DEVICE __attribute__((used))

/* Ends the declaration of a function that has no body. The reader of LLVM IR lowers each call by
 * these words and by the types of its operands; see worker/front/llvm/cuda/markers.c. */
#define __PC_MARKER(words) __asm__("__phasecheck_" words)
#define __PC_UNSUPPORTED(what) __PC_MARKER("unsupported." what)

/* A user's macros reach these headers, so every name here is either the vendor's or reserved. */
namespace __pc
{
template <class _Tp> struct __identity {
    typedef _Tp type;
};
/* Keeps a parameter from taking part in deducing the type. */
template <class _Tp> using __given = typename __identity<_Tp>::type;

template <unsigned long _Size> struct __bits_of_size;
template <> struct __bits_of_size<1> : __identity<unsigned char> {
};
template <> struct __bits_of_size<2> : __identity<unsigned short> {
};
template <> struct __bits_of_size<4> : __identity<unsigned> {
};
template <> struct __bits_of_size<8> : __identity<unsigned long long> {
};
template <class _Tp> using __bits = typename __bits_of_size<sizeof(_Tp)>::type;

/* `?:` for scalars, with no branch. */
template <class _Tp> __host__ __device__ _Tp __select(bool, _Tp, _Tp) __PC_MARKER("select");
template <class _To, class _From> __host__ __device__ _To __cast(_From) __PC_MARKER("math.Bitcast");
} // namespace __pc
