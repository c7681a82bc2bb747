/* The functions of a warp. A marker with the word `active` has no mask, and takes place among the
 * lanes that reach it together. */
#pragma once

namespace __pc
{
#ifdef __HIP__
typedef unsigned long long __mask;
#else
typedef unsigned __mask;
#endif
} // namespace __pc

#ifdef __HIP__
__device__ void __syncwarp() __PC_MARKER("warp_barrier.active");
__device__ void __syncwarp(__pc::__mask) __PC_MARKER("warp_barrier");
__device__ __pc::__mask __ballot64(int) __PC_MARKER("vote.ballot.active");
__device__ __pc::__mask __lanemask_eq() __PC_MARKER("lane_mask.eq");
__device__ __pc::__mask __lanemask_lt() __PC_MARKER("lane_mask.lt");
__device__ __pc::__mask __lanemask_gt() __PC_MARKER("lane_mask.gt");
__device__ unsigned __smid() __PC_MARKER("unknown");
#else
__device__ void __syncwarp(unsigned = 0xffffffff) __PC_MARKER("warp_barrier");
#endif
__device__ __pc::__mask __activemask() __PC_MARKER("active_mask");

__device__ int __all_sync(__pc::__mask, int) __PC_MARKER("vote.all");
__device__ int __any_sync(__pc::__mask, int) __PC_MARKER("vote.any");
__device__ int __uni_sync(__pc::__mask, int) __PC_MARKER("vote.uni");
__device__ __pc::__mask __ballot_sync(__pc::__mask, int) __PC_MARKER("vote.ballot");
__device__ int __all(int) __PC_MARKER("vote.all.active");
__device__ int __any(int) __PC_MARKER("vote.any.active");
__device__ __pc::__mask __ballot(int) __PC_MARKER("vote.ballot.active");

#define __PC_SHUFFLE(name, mode, T, Lane)                                                          \
    __device__ T name##_sync(__pc::__mask, T, Lane, int = __PC_WARP_SIZE)                          \
        __PC_MARKER("shuffle." mode);                                                              \
    __device__ T name(T, Lane, int = __PC_WARP_SIZE) __PC_MARKER("shuffle." mode ".active");
#define __PC_LANE_FUNCTIONS(T)                                                                     \
    __PC_SHUFFLE(__shfl, "idx", T, int)                                                            \
    __PC_SHUFFLE(__shfl_up, "up", T, unsigned)                                                     \
    __PC_SHUFFLE(__shfl_down, "down", T, unsigned)                                                 \
    __PC_SHUFFLE(__shfl_xor, "bfly", T, int)                                                       \
    __device__ __pc::__mask __match_any_sync(__pc::__mask, T) __PC_MARKER("match.any");            \
    __device__ __pc::__mask __match_all_sync(__pc::__mask, T, int *) __PC_MARKER("match.all");     \
    __device__ __pc::__mask __match_any(T) __PC_MARKER("match.any.active");                        \
    __device__ __pc::__mask __match_all(T, int *) __PC_MARKER("match.all.active");

__PC_LANE_FUNCTIONS(int)
__PC_LANE_FUNCTIONS(unsigned)
__PC_LANE_FUNCTIONS(long)
__PC_LANE_FUNCTIONS(unsigned long)
__PC_LANE_FUNCTIONS(long long)
__PC_LANE_FUNCTIONS(unsigned long long)
__PC_LANE_FUNCTIONS(float)
__PC_LANE_FUNCTIONS(double)

#define __PC_REDUCE(name, operation, T)                                                            \
    __device__ T __reduce_##name##_sync(__pc::__mask, T) __PC_MARKER("reduce." #operation);
__PC_REDUCE(add, add, int)
__PC_REDUCE(add, add, unsigned)
__PC_REDUCE(min, min, int)
__PC_REDUCE(min, umin, unsigned)
__PC_REDUCE(max, max, int)
__PC_REDUCE(max, umax, unsigned)
__device__ unsigned __reduce_and_sync(__pc::__mask, unsigned) __PC_MARKER("reduce.and");
__device__ unsigned __reduce_or_sync(__pc::__mask, unsigned) __PC_MARKER("reduce.or");
__device__ unsigned __reduce_xor_sync(__pc::__mask, unsigned) __PC_MARKER("reduce.xor");
