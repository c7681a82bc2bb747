/* threadIdx and the other built-in variables. They cannot be macros, since host code often has
 * variables of the same names. Each member is a property, so that a kernel asks only about the
 * dimensions that it names. Unless it is `const`, clang drops a __builtin_assume that reads it. */
#pragma once

#define __PC_AXIS(query, axis)                                                                     \
    static __device__ __attribute__((const)) unsigned __read_##axis()                              \
        __PC_MARKER(#query "." #axis);                                                             \
    __declspec(property(get = __read_##axis)) unsigned axis;
#define __PC_INDEX(variable, query)                                                                \
    struct __pc_##query {                                                                          \
        __PC_AXIS(query, x)                                                                        \
        __PC_AXIS(query, y)                                                                        \
        __PC_AXIS(query, z)                                                                        \
        __PC_DEVICE operator uint3() const { return {x, y, z}; }                                   \
        __PC_DEVICE operator dim3() const { return {x, y, z}; }                                    \
    };                                                                                             \
    static constexpr __device__ __pc_##query variable{};

__PC_INDEX(threadIdx, thread_index)
__PC_INDEX(blockIdx, block_index)
__PC_INDEX(blockDim, block_size)
__PC_INDEX(gridDim, grid_size)

namespace __pc
{
/* These count through all three dimensions, and ask about none. */
__device__ unsigned __thread_rank() __PC_MARKER("thread_rank");
__device__ unsigned __block_rank() __PC_MARKER("block_rank");
__device__ unsigned __thread_count() __PC_MARKER("thread_count");
__device__ unsigned __block_count() __PC_MARKER("block_count");
__device__ unsigned __lane() __PC_MARKER("lane");
__device__ int __warp_size() __PC_MARKER("warp_size");
} // namespace __pc

#ifdef __HIP__
/* A wavefront has 32 or 64 lanes. A file that needs the size as a constant is compiled for each. */
#ifdef __PHASECHECK_WAVEFRONT
#undef __AMDGCN_WAVEFRONT_SIZE
#undef __AMDGCN_WAVEFRONT_SIZE__
#define __AMDGCN_WAVEFRONT_SIZE __PHASECHECK_WAVEFRONT
#define __AMDGCN_WAVEFRONT_SIZE__ __PHASECHECK_WAVEFRONT
static constexpr int warpSize = __PHASECHECK_WAVEFRONT;
#else
struct __pc_warp_size {
    __PC_DEVICE operator int() const { return __pc::__warp_size(); }
};
static constexpr __device__ __pc_warp_size warpSize{};
#endif
#define __PC_WARP_SIZE __pc::__warp_size()

__device__ unsigned __lane_id() __PC_MARKER("lane");

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#else
static constexpr int warpSize = 32;
#define __PC_WARP_SIZE 32
#endif
