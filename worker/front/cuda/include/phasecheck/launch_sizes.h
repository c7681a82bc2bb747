// Read only when host code is compiled, to find the sizes of its launches. Clang turns each
// <<<...>>> into a call of one of these, and the marker gives the sizes in a form that no calling
// convention changes.
#pragma once

extern "C" void __phasecheck_configure(unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                                       size_t) noexcept;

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
