/* What the SPIR-V reader supports. These tables stand apart from the reader, so that the server can
 * list them without linking it. Each ends with an entry that has no name. */
#ifndef WORKER_FRONT_SPIRV_SUPPORTED_H
#define WORKER_FRONT_SPIRV_SUPPORTED_H

#include "worker/ir/program.h"

typedef struct {
    const char *name;
    uint32_t number;
    work_item_query query; /* what a built-in variable holds */
} spirv_feature;

extern const spirv_feature spirv_capabilities[], spirv_builtins[];
extern const char *const spirv_extensions[];

/* The entry with this number, or else the last one, which has no name. */
const spirv_feature *spirv_find_feature(const spirv_feature *table, uint32_t number);

#endif
