/* A value of --requires that is for some kernels only: `KERNEL[#LAUNCH][ in FILE]: A; B`.
 * KERNEL and FILE may be a shell's patterns. A condition never has a colon or a semicolon. */
#ifndef COMMON_OPTIONS_KERNEL_SCOPE_H
#define COMMON_OPTIONS_KERNEL_SCOPE_H

#include "common/base/bytes.h"

typedef struct {
    byte_span kernel, file; /* `file` is empty for any file */
    uint32_t launch;        /* from 1, or 0 for each */
    const char *conditions; /* what follows the colon */
} kernel_scope;

/* False if the text names no kernel, and so is for all. `scope` points into it. */
bool kernel_scope_read(kernel_scope *scope, const char *text);

bool kernel_scope_names_file(const kernel_scope *scope, const char *file);

/* Whether it names this kernel of this file, in some launch. */
bool kernel_scope_names(const kernel_scope *scope, const char *file, const char *kernel);

/* Whether `wanted` means `name`. Blanks do not count, and it may leave out namespaces, and all of a
 * template's arguments or an overload's parameters. */
bool kernel_name_means(const char *wanted, const char *name);

#endif
