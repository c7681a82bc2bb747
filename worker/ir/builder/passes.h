/* What the builder's passes share. */
#ifndef WORKER_IR_BUILDER_PASSES_H
#define WORKER_IR_BUILDER_PASSES_H

#include "worker/ir/builder/builder.h"

static inline uint32_t *ir_operand(instruction *step, int operand)
{
    return operand == 0 ? &step->a : operand == 1 ? &step->b : &step->c;
}

/* Whether the operand is one register and no row, so that any other may stand in for it. */
static inline bool ir_reads_one(const instruction *step, int operand)
{
    uint8_t length = opcode_table[step->op].reads[operand];
    return length == 1 || (length == ONE_IF_MASKED && step->meeting == MEETING_MASKED);
}

/* Whether it changed the code, which must be tidy. */
bool ir_convert_branches(ir_builder *self);

/* Sets `is_in_assumption`, once the code has its last form. */
void ir_mark_assumptions(ir_builder *self);

#endif
