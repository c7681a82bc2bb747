/* A litmus test in no dialect: nested branches and loops over registers and locations. */
#ifndef WORKER_TRANSLATE_LITMUS_AST_H
#define WORKER_TRANSLATE_LITMUS_AST_H

#include "worker/front/litmus/litmus.h"
#include "worker/front/litmus/rows.h"

typedef enum {
    LINE_SET, /* result = the values, combined by `step.op`; OP_MOVE takes the first */
    LINE_ACCESS,
    LINE_FENCE,
    LINE_BARRIER,
    LINE_IF, /* the comparison `step.op` holds of the values */
    LINE_ELSE,
    LINE_END_IF,
    LINE_LOOP,
    LINE_WHILE, /* leaves its loop unless such a comparison holds; the loop's only exit */
    LINE_REPEAT,
} line_kind;

typedef struct {
    uint32_t object; /* or NO_INDEX */
    row_value index;
} litmus_ast_place;

typedef struct {
    line_kind kind;
    instruction step; /* without its registers */
    uint32_t result;  /* or NO_INDEX */
    row_value values[2];
    litmus_ast_place place;
    /* For C's compare-exchange, which writes `values[1]` and returns whether it did. */
    litmus_ast_place expected;
    source_pos at;
} litmus_ast_line;

typedef struct {
    LIST(litmus_ast_line) lines;
    const char **names; /* of its registers; NULL for a temporary */
    uint32_t register_count;
} litmus_ast_thread;

typedef struct {
    const litmus_test *test;
    const source_text *source;
    litmus_ast_thread *threads;
    /* For new names: no name in the test starts with this prefix and a digit. */
    const char *free_prefix;
} litmus_ast;

bool litmus_ast_make(litmus_ast *made, const litmus_test *test, const source_text *source,
                     arena *mem, error_info *err);

/* Appends the lines of a thread that is a column of instructions. */
bool litmus_ast_add_rows(litmus_ast_thread *own, const row_thread *rows, arena *mem,
                         error_info *err);

void litmus_ast_negate(litmus_ast_line *comparison);

#endif
