// Read only when host code is compiled, to find the sizes of its launches. Clang turns each
// <<<...>>> into a call of one of these, and the marker gives the sizes in a form that no calling
// convention changes.
#pragma once

extern "C" void __phasecheck_configure(unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                       size_t) noexcept;

extern "C" void __phasecheck_launch(unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                    size_t, const void *) noexcept;

#define __PC_LAUNCH_BY_ADDRESS(name)                                                               \
    __PC_KERNEL_CALL(name)                                                                         \
    (_Kernel * kernel, dim3 grid, dim3 block, void **, size_t shared, __PC(Stream_t))              \
    {                                                                                              \
        __phasecheck_launch(grid.x, grid.y, grid.z, block.x, block.y, block.z, shared,             \
                            (const void *)kernel);                                                 \
        return __PC(Success);                                                                      \
    }
__PC_LAUNCH_BY_ADDRESS(LaunchKernel)
__PC_LAUNCH_BY_ADDRESS(LaunchCooperativeKernel)

__attribute__((always_inline)) inline unsigned
__phasecheck_push_configuration(dim3 grid, dim3 block, size_t shared)
{
    __phasecheck_configure(grid.x, grid.y, grid.z, block.x, block.y, block.z, shared);
    return 0;
}

#ifdef __HIP__
extern "C" inline hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared,
                                                        hipStream_t)
{
    return (hipError_t)__phasecheck_push_configuration(grid, block, shared);
}
#else
extern "C" inline unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *)
{
    return __phasecheck_push_configuration(grid, block, shared);
}
#endif
