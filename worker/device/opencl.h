/* Finds OpenCL devices. The loader is opened at run time, so that every other command works on a
 * machine without it. */
#ifndef WORKER_DEVICE_OPENCL_H
#define WORKER_DEVICE_OPENCL_H

#include "common/base/arena.h"
#include "common/base/error.h"

#include <CL/cl.h>

/* clang-format off */
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) X(CreateContext) X(CreateCommandQueue)      \
    X(CreateProgramWithSource) X(BuildProgram) X(GetProgramBuildInfo) X(CreateKernel)              \
    X(CreateBuffer) X(SetKernelArg) X(EnqueueWriteBuffer) X(EnqueueReadBuffer)                     \
    X(EnqueueNDRangeKernel) X(ReleaseMemObject) X(ReleaseKernel) X(ReleaseProgram)                 \
    X(ReleaseCommandQueue) X(ReleaseContext)
/* clang-format on */

typedef struct {
#define OPENCL_POINTER(name) __typeof__(cl##name) *(name);
    OPENCL_FUNCTIONS(OPENCL_POINTER)
} opencl_api;

typedef struct {
    cl_device_id id;
    const char *name;
    const char *standard; /* "CL2.0" or "CL3.0"; NULL if it has only OpenCL C 1.2 */
    cl_bitfield atomics;  /* the CL_DEVICE_ATOMIC_ bits that both its atomics and fences have */
    bool is_cpu, is_nvidia;
    cl_uint compute_units;
    size_t largest_group;
} opencl_device;

typedef struct {
    opencl_api api;
    LIST(opencl_device) devices;
} opencl_library;

/* Having no device is no failure. The loader stays open for the rest of the process. */
bool opencl_load(opencl_library *library, arena *mem, error_info *err);

/* `wanted` is a number from 0, a part of a name, or "any", which takes a CPU last. */
const opencl_device *opencl_choose(const opencl_library *library, const char *wanted,
                                   error_info *err);

#endif
