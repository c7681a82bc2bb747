/* The little of OpenCL's API that a run needs. The loader is opened at run time, and its types are
 * declared here, so that a machine with no OpenCL builds and runs everything else. */
#ifndef WORKER_DEVICE_OPENCL_H
#define WORKER_DEVICE_OPENCL_H

#include "common/base/arena.h"
#include "common/base/error.h"

typedef struct opencl_object *cl_handle;

typedef struct {
    int32_t (*GetPlatformIDs)(uint32_t, cl_handle *, uint32_t *);
    int32_t (*GetDeviceIDs)(cl_handle, uint64_t, uint32_t, cl_handle *, uint32_t *);
    int32_t (*GetDeviceInfo)(cl_handle, uint32_t, size_t, void *, size_t *);
    cl_handle (*CreateContext)(const intptr_t *, uint32_t, const cl_handle *, void *, void *,
                               int32_t *);
    cl_handle (*CreateCommandQueue)(cl_handle, cl_handle, uint64_t, int32_t *);
    cl_handle (*CreateProgramWithSource)(cl_handle, uint32_t, const char **, const size_t *,
                                         int32_t *);
    int32_t (*BuildProgram)(cl_handle, uint32_t, const cl_handle *, const char *, void *, void *);
    int32_t (*GetProgramBuildInfo)(cl_handle, cl_handle, uint32_t, size_t, void *, size_t *);
    cl_handle (*CreateKernel)(cl_handle, const char *, int32_t *);
    cl_handle (*CreateBuffer)(cl_handle, uint64_t, size_t, void *, int32_t *);
    int32_t (*SetKernelArg)(cl_handle, uint32_t, size_t, const void *);
    int32_t (*EnqueueWriteBuffer)(cl_handle, cl_handle, uint32_t, size_t, size_t, const void *,
                                  uint32_t, const void *, void *);
    int32_t (*EnqueueReadBuffer)(cl_handle, cl_handle, uint32_t, size_t, size_t, void *, uint32_t,
                                 const void *, void *);
    int32_t (*EnqueueNDRangeKernel)(cl_handle, cl_handle, uint32_t, const size_t *, const size_t *,
                                    const size_t *, uint32_t, const void *, void *);
    int32_t (*ReleaseMemObject)(cl_handle);
    int32_t (*ReleaseKernel)(cl_handle);
    int32_t (*ReleaseProgram)(cl_handle);
    int32_t (*ReleaseCommandQueue)(cl_handle);
    int32_t (*ReleaseContext)(cl_handle);
} opencl_api;

enum {
    CL_MEM_READ_WRITE = 1,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_DEVICE_ATOMIC_ORDER_RELAXED = 1,
    CL_DEVICE_ATOMIC_ORDER_ACQ_REL = 2,
    CL_DEVICE_ATOMIC_ORDER_SEQ_CST = 4,
    CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP = 16,
    CL_DEVICE_ATOMIC_SCOPE_DEVICE = 32,
};

typedef struct {
    cl_handle id;
    const char *name;
    const char *standard; /* "CL2.0" or "CL3.0"; NULL if it has only OpenCL C 1.2 */
    uint64_t atomics;     /* the CL_DEVICE_ATOMIC_ bits that both its atomics and fences have */
    bool is_cpu, is_nvidia;
    uint32_t compute_units;
    size_t largest_group;
} opencl_device;

typedef struct {
    opencl_api api;
    LIST(opencl_device) devices;
} opencl_library;

/* Having no device is no failure. The loader stays open for the rest of the process. */
bool opencl_load(opencl_library *library, arena *mem, error_info *err);

/* `wanted` is "any", a number from 0, or a part of a name. "any" prefers a device that is no CPU.
 */
const opencl_device *opencl_choose(const opencl_library *library, const char *wanted,
                                   error_info *err);

#endif
