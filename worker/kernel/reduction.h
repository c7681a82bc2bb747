/* Restates a shader that has only barriers and relaxed atomics in the fast search's terms.
 *
 * A barrier keeps a region only if under `vulkan` it orders every access of that storage class.
 * What the fast search then finds ordered is location-ordered, so a launch that has no race there
 * has none under `vulkan`. */
#ifndef WORKER_KERNEL_REDUCTION_H
#define WORKER_KERNEL_REDUCTION_H

#include "worker/kernel/reach.h"

typedef struct {
    program_function *functions; /* NULL if the shader synchronises in other ways */
    bool has_atomics;
    bool only_stores; /* atomically and in one width, with no fence or barrier */
    bool is_exact;    /* nothing was lost, so a race is one under `vulkan` too */
} reduced_shader;

/* Both are false if memory is out. */
bool reduction_make(reduced_shader *made, const program *code, const kernel_reach *reach,
                    arena *mem);
bool reduction_note_assumption(const reduced_shader *reduced, check_result *result, arena *mem);

#endif
