/* SPIR-V kernels and compute shaders, lowered to bytecode. Nothing in a module is trusted. */
#ifndef WORKER_FRONT_SPIRV_SPIRV_H
#define WORKER_FRONT_SPIRV_SPIRV_H

#include "common/base/source.h"
#include "worker/ir/module.h"

typedef struct spirv_binary {
    const char *file; /* the input's name */
    const uint32_t *words;
    size_t word_count;
    bool is_in_source_order; /* nothing has moved its blocks */
    /* From assembly, else NULL: for each id below the bound its name with the `%`, or NULL; and
     * for each instruction in turn its line, which is used where there is no OpLine. */
    const char *const *id_names;
    const uint32_t *lines;
    bool has_one_file;                   /* whatever its lines are said to belong to */
    const char *uniform_groups_reason;   /* as in a kernel_module */
    specialization_list specializations; /* those that name no constant are passed over */
    /* The stated size of a shader's groups, or zeros; and its entry point, or NULL for all. */
    uint32_t local[3];
    const char *entry_point;
} spirv_binary;

/* The module lives in `mem`, and borrows `binary->file`. One that keeps its `binary` borrows all
 * that this points to. */
bool spirv_lower(kernel_module *module, const spirv_binary *binary, double deadline, arena *mem,
                 error_info *err);

#endif
