/* What the writers of each dialect share. */
#ifndef WORKER_TRANSLATE_WRITER_H
#define WORKER_TRANSLATE_WRITER_H

#include "worker/translate/litmus_ast.h"

#include <stdio.h>

typedef struct {
    const litmus_ast *ast;
    litmus_dialect target;
    const program_thread *places; /* of each thread, in the target */
    FILE *out;
    arena *mem;
    error_info *err;
    bool failed;

    uint32_t thread;
    uint32_t next_register; /* that the thread does not have */
    uint32_t inlined;       /* a temporary that is spelt as this text, unless that is NULL */
    const char *inlined_text;
} writer;

/* These note a failure in the writer, whose output is then thrown away. */
const char *writer_text(writer *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void writer_refuse(writer *self, source_pos at, const char *what);

void writer_start_thread(writer *self, uint32_t thread);
const char *writer_register(writer *self, uint32_t reg);
const char *writer_value(writer *self, row_value value);

/* The part of an order that its instruction can have, with `consume` as `acquire`. */
memory_ordering writer_order(const instruction *step);
/* The regions of a location, or that a fence orders. Tests with rows have only the global one. */
unsigned writer_regions(const writer *self, const litmus_ast_line *line);

void writer_write_rows(writer *self);
void writer_write_functions(writer *self);

#endif
