/* A launch that also records two events, which only the host can tell from any other. */
#pragma once

constexpr unsigned hipExtAnyOrderLaunch = 1;
#define hipExtLaunchKernelGGL(kernel, grid, block, shared, stream, start, stop, flags, ...)        \
    __PC_LAUNCH((kernel), grid, block, shared, stream, __VA_ARGS__)
