/* What the writers of each dialect share. */
#ifndef WORKER_TRANSLATE_WRITER_H
#define WORKER_TRANSLATE_WRITER_H

#include "common/base/bytes.h"
#include "worker/translate/litmus_ast.h"

typedef struct {
    const litmus_ast *ast;
    litmus_dialect target;
    const program_thread *places; /* of each thread, in the target */
    arena *mem;
    error_info *err;
    bool failed;
    byte_buffer out;

    uint32_t thread;
    uint32_t next_register; /* the first number that the thread does not use */
    uint32_t inlined;       /* a temporary that is spelt as this text, unless that is NULL */
    const char *inlined_text;
} writer;

/* These set `failed` on a failure, and the caller carries on. */
const char *writer_text(writer *self, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void writer_refuse(writer *self, source_pos at, const char *what);

/* Frees `out`, and returns a copy in the arena. NULL after a failure. */
const char *writer_finish(writer *self);

void writer_start_thread(writer *self, uint32_t thread);
const char *writer_register(writer *self, uint32_t reg);
const char *writer_value(writer *self, row_value value);

/* "add", "exch" and so on, as PTX names the operation of an update. */
const char *writer_operation(opcode op);
/* "load", "fetch_add" and so on, as C names an atomic access other than a compare-exchange. */
const char *writer_atomic_name(writer *self, const instruction *step);

/* The part of an order that its instruction can have, with `consume` as `acquire`. */
memory_ordering writer_order(const instruction *step);
/* The regions of a location, or that a fence orders. Tests with rows have only the global one. */
unsigned writer_regions(const writer *self, const litmus_ast_line *line);

void writer_write_rows(writer *self);
void writer_write_functions(writer *self);

#endif
