/* The PTX and Vulkan dialects, in which each thread is a column of instructions. */
#ifndef WORKER_FRONT_LITMUS_ROWS_H
#define WORKER_FRONT_LITMUS_ROWS_H

#include "worker/ir/program.h"

typedef struct {
    uint32_t reg; /* or NO_INDEX for the constant */
    int64_t constant;
} row_value;

typedef enum {
    ROW_LABEL,
    ROW_GOTO,
    ROW_BRANCH, /* taken if the comparison `step.op` holds of the values */
    ROW_COMPUTE,
    ROW_ACCESS,
    ROW_FENCE, /* or a barrier, whose values are its name and its quorum */
} row_kind;

typedef struct {
    row_kind kind;
    instruction step; /* without its registers */
    uint32_t result;  /* or NO_INDEX */
    uint32_t object;
    row_value values[2];
    uint32_t target; /* of a jump: first the number of its label, and then the label's row */
    source_pos at;
} row_step;

typedef struct row_thread {
    LIST(row_step) steps;
    uint32_t initial_count; /* the instructions that start its function and set registers */
} row_thread;

#endif
