/* Finds a file's kernels, arguments and variables by name, in whichever module they are. */
#ifndef WORKER_FRONT_DIRECTIVES_KERNEL_INDEX_H
#define WORKER_FRONT_DIRECTIVES_KERNEL_INDEX_H

#include "common/base/name_table.h"
#include "worker/ir/module.h"

typedef struct {
    const kernel_module *module;
    const kernel_entry *entry;
    uint32_t next_namesake; /* or NO_INDEX */
} indexed_kernel;

/* Zeroed, it is empty. Its tables give indices of `kernels`. */
typedef struct {
    LIST(indexed_kernel) kernels;
    name_table first_named, first_with_argument;
    name_table variables;
} kernel_index;

/* The index borrows the modules. False if memory is out. */
bool kernel_index_make(kernel_index *index, const kernel_module *const *modules, size_t count,
                       arena *mem);

/* These take a name as a directive spells it. No kernel before the one that this gives has such an
 * argument, and with NO_INDEX none has. */
uint32_t kernel_index_first_with_argument(const kernel_index *index, const char *name);
bool kernel_index_has_variable(const kernel_index *index, const char *name);

#endif
