/* Restates a shader that has only barriers, fences and relaxed atomics in the fast search's terms.
 *
 * Fences are dropped. A barrier keeps a region only if under `vulkan`, with the fences around it,
 * it orders every non-private access of that storage class. So the restated shader is ordered no
 * more than the real one: it has all of its races, and all of its executions but those with load
 * buffering. */
#ifndef WORKER_CHECK_VULKAN_TO_OPENCL_H
#define WORKER_CHECK_VULKAN_TO_OPENCL_H

#include "worker/ir/shared_access.h"

typedef struct {
    program_function *functions; /* NULL if the shader synchronises in other ways */
    bool only_stores;            /* atomically and in one width, with no fence or barrier */
    /* The regions that have atomics, and those in which order was lost. Only in the latter can it
     * have races or executions that the shader has not. */
    uint8_t atomic_regions, lossy_regions;
    bool may_buffer_loads; /* an atomic read may be followed by an atomic write */
    bool mixes_privacy;    /* a barrier keeps a region in which there are private accesses */
} restated_shader;

/* False if memory is out. */
bool vulkan_to_opencl(restated_shader *made, const program *code, const shared_accesses *shared,
                      arena *mem);

#endif
