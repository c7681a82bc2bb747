/* Launches of two versions of a kernel that have the same inputs, and whose outcomes are the final
 * content of their global buffers, term for term. */
#ifndef WORKER_REFINE_MIRROR_H
#define WORKER_REFINE_MIRROR_H

#include "worker/program/launch.h"

typedef struct {
    const kernel_module *module;
    const kernel_entry *kernel;
} kernel_version;

/* False if the two do not take the same arguments. */
bool mirror_check_arguments(const kernel_version *before, const kernel_version *after,
                            error_info *err);

/* A question that observes nothing. */
question mirror_no_question(void);

/* Gives a launch one term for each number in global memory. A variable of the program counts only
 * if `other` has it too. All that follow are false if memory is out. */
bool mirror_observe(launch *whole, const kernel_version *own, const kernel_version *other,
                    arena *mem);

/* Launches `after` as `original` launches `before`. */
bool mirror_launch(launch *copy, const launch *original, const kernel_version *before,
                   const kernel_version *after, arena *mem);

/* A term's value in a form that does not depend on the version, nor on which NaN it is. */
int64_t mirror_value(const launch *whole, const kernel_version *own, size_t term, int64_t bits);

/* In the kernel, or in what it calls. */
typedef struct {
    bool has_mad, has_fma;
} fused_products;
bool mirror_find_products(const launch *whole, fused_products *found, arena *mem);

/* Makes each mad, and if wanted each fma, round its product. */
bool mirror_unfuse(program *code, bool includes_fma, arena *mem);

#endif
