/* What a launch gives a kernel of the PTX family besides its arguments. Each becomes a parameter,
 * so that it is stated, guessed and proved as an argument is. All are false if memory is out. */
#ifndef WORKER_FRONT_CUDA_HOST_INPUTS_H
#define WORKER_FRONT_CUDA_HOST_INPUTS_H

#include "worker/ir/module.h"

/* All `extern __shared__` arrays that a kernel reaches start at one address, so they become one
 * object. This must come before anything that takes two objects to be apart. */
bool cuda_add_dynamic_shared(kernel_module *module, arena *mem);

/* A variable is an input where the kernel is not likely to find its declared value: if host code
 * names it, if another kernel writes it and this one has no atomics on it, or if it is declared as
 * zeros and this kernel only reads it. */
bool cuda_add_host_variables(kernel_module *module, arena *mem);

/* Sets `*found` to a flag for each object: whether the kernel names it. */
bool cuda_find_reached(const uint8_t **found, const kernel_module *module,
                       const kernel_entry *kernel, arena *mem);

#endif
