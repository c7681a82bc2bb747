#include "worker/device/opencl.h"

#include "common/base/source.h"
#include "common/options/options.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { NVIDIA_VENDOR = 0x10de, MOST_LISTED = 64, LONGEST_TEXT = 1024 };

static opencl_device query_device(const opencl_api *api, cl_device_id id, arena *mem)
{
    opencl_device device = {id};
    char name[LONGEST_TEXT] = "", version[LONGEST_TEXT] = "", language[LONGEST_TEXT] = "";
    cl_bitfield type = 0, fences = 0;
    cl_uint vendor = 0;
#define ASK(what, into) api->GetDeviceInfo(id, what, sizeof(into), &(into), NULL)
    ASK(CL_DEVICE_NAME, name);
    ASK(CL_DEVICE_VERSION, version);
    ASK(CL_DEVICE_OPENCL_C_VERSION, language);
    ASK(CL_DEVICE_TYPE, type);
    ASK(CL_DEVICE_VENDOR_ID, vendor);
    ASK(CL_DEVICE_MAX_COMPUTE_UNITS, device.compute_units);
    ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, device.largest_group);
    if (strncmp(version, "OpenCL 3", strlen("OpenCL 3")) == 0) {
        device.standard = "CL3.0";
        ASK(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, device.atomics);
        ASK(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, fences);
        device.atomics &= fences;
    } else if (strncmp(language, "OpenCL C 2", strlen("OpenCL C 2")) == 0) {
        device.standard = "CL2.0";
        device.atomics = UINT64_MAX;
    }
    source_make_printable(name);
    device.name = arena_format(mem, "%s", name);
    device.is_cpu = type & CL_DEVICE_TYPE_CPU;
    device.is_nvidia = vendor == NVIDIA_VENDOR;
    return device;
}

bool opencl_load(opencl_library *library, arena *mem, error_info *err)
{
    *library = (opencl_library){0};
    opencl_api *api = &library->api;
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    bool ok = loader != NULL;
#define FIND(name) ok = ok && (api->name = dlsym(loader, "cl" #name));
    OPENCL_FUNCTIONS(FIND)
    if (!ok)
        return error_set(err, ERROR_SYSTEM, NO_POS,
                         "running a test needs OpenCL's loader (the package ocl-icd-libopencl1) "
                         "and a driver, such as pocl-opencl-icd: %s",
                         dlerror());
    cl_platform_id platforms[MOST_LISTED];
    cl_device_id ids[MOST_LISTED];
    cl_uint platform_count = 0;
    if (api->GetPlatformIDs(MOST_LISTED, platforms, &platform_count) != CL_SUCCESS)
        return true;
    for (uint32_t p = 0; p < platform_count && p < MOST_LISTED; p++) {
        cl_uint count = 0;
        if (api->GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_LISTED, ids, &count) !=
            CL_SUCCESS)
            continue;
        for (uint32_t i = 0; i < count && i < MOST_LISTED; i++) {
            opencl_device device = query_device(api, ids[i], mem);
            if (!device.name || !LIST_ADD(mem, library->devices, device))
                return error_no_memory(err);
        }
    }
    return true;
}

const opencl_device *opencl_choose(const opencl_library *library, const char *wanted,
                                   error_info *err)
{
    const opencl_device *devices = library->devices.items;
    size_t count = library->devices.count, length = 0;
    bool takes_any = strcmp(wanted, "any") == 0;
    char names[LONGEST_TEXT] = "";
    for (size_t i = 0; i < count; i++) {
        if (takes_any ? !devices[i].is_cpu : options_match_device(wanted, devices[i].name, i))
            return &devices[i];
        if (length < sizeof names)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%zu: %s",
                                       i ? "; " : "", i, devices[i].name);
    }
    if (takes_any && count > 0)
        return devices;
    if (count == 0)
        error_set(err, ERROR_SYSTEM, NO_POS,
                  "this machine has no OpenCL device; install a driver, such as pocl-opencl-icd");
    else
        error_set(err, ERROR_SYSTEM, NO_POS, "no OpenCL device is '%.80s'; there are %s", wanted,
                  names);
    return NULL;
}
