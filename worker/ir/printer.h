/* Writes bytecode as text, for people. docs/internals/bytecode.md explains the notation. */
#ifndef WORKER_IR_PRINTER_H
#define WORKER_IR_PRINTER_H

#include "common/base/line_index.h"
#include "worker/ir/module.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    const source_text *source, *headers; /* whose lines are quoted; either may be NULL */
    size_t header_count;
    line_index *lines; /* of those files; may be NULL */
} printer_target;

/* The kernel's parameters, the functions that it reaches and the objects that those name, with
 * their source lines. The program must be verified. False if memory is out. */
bool printer_write_kernel(const printer_target *target, const program *code,
                          const kernel_entry *kernel, arena *scratch);

#endif
