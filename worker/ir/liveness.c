#include "worker/ir/liveness.h"

#include <string.h>

instruction_operands liveness_operands(const instruction *step)
{
    register_range a = {step->a, 1};
    register_range b = {step->b, 1};
    register_range c = {step->c, 1};
    register_range none = {0, 0};
    switch (step->op) {
    case OP_MOVE:
    case OP_LOAD:
    case OP_JUMP_IF_ZERO:
    case OP_ASYNC_WAIT:
        return (instruction_operands){{a}};
    case OP_OFFSET:
    case OP_DEFINED_IF:
    case OP_STORE:
    case OP_UPDATE:
        return (instruction_operands){{a, b}};
    case OP_COMPARE_EXCHANGE:
    case OP_FUNCTION:
    case OP_SELECT:
    case OP_CHECK_INDEX:
    case OP_COPY:
        return (instruction_operands){{a, b, c}};
    case OP_CALL:
    case OP_RETURN:
    case OP_PRINT:
        return (instruction_operands){{{step->a, step->b}}};
    case OP_QUERY:
        return (instruction_operands){
            {step->immediate < QUERY_DIMENSIONS || step->immediate >= QUERY_IMAGE_WIDTH ? a
                                                                                        : none}};
    case OP_COLLECTIVE:
        return (instruction_operands){{a, step->immediate >= COLLECTIVE_SHUFFLE ? b : none}};
    case OP_ASYNC_COPY:
        return (instruction_operands){{a, b, {step->c, 3}}};
    case OP_IMAGE_READ:
        return (instruction_operands){{a, {step->b, 3}, c}};
    case OP_IMAGE_WRITE:
        return (instruction_operands){{a, {step->b, 3}, {step->c, 4}}};
    default:
        return step->op <= OP_EITHER ? (instruction_operands){{a, b}}
                                     : (instruction_operands){{none}};
    }
}

register_range liveness_results(const instruction *step)
{
    switch (step->op) {
    case OP_COMPARE_EXCHANGE:
        return (register_range){step->result, 2};
    case OP_IMAGE_READ:
        return (register_range){step->result, 4};
    case OP_UPDATE:
    case OP_FUNCTION:
    case OP_SELECT:
    case OP_DEFINED_IF:
    case OP_UNDEFINED:
    case OP_QUERY:
    case OP_PRIVATE:
    case OP_COLLECTIVE:
    case OP_ASYNC_COPY:
        return (register_range){step->result, 1};
    default:
        return (register_range){step->result, step->op <= OP_LOAD};
    }
}

static bool has(register_range range, uint32_t reg)
{
    return reg - range.first < range.count;
}

static bool reads(const instruction *step, uint32_t reg)
{
    instruction_operands used = liveness_operands(step);
    return has(used.ranges[0], reg) || has(used.ranges[1], reg) || has(used.ranges[2], reg);
}

bool liveness_matters(const program_function *function, uint32_t from, uint32_t reg, bool observed,
                      uint32_t *scratch)
{
    uint32_t *seen = memset(scratch, 0, function->length * sizeof *scratch);
    uint32_t *pending = scratch + function->length;
    size_t pending_count = 0;
    pending[pending_count++] = from;
    while (pending_count > 0) {
        for (uint32_t at = pending[--pending_count]; !seen[at];) {
            const instruction *step = &function->code[at];
            seen[at] = true;
            if (reads(step, reg) || (step->op == OP_RETURN && observed))
                return true;
            if (has(liveness_results(step), reg) || step->op == OP_RETURN ||
                step->op == OP_UNREACHABLE)
                break;
            if (step->op == OP_JUMP_IF_ZERO)
                pending[pending_count++] = (uint32_t)step->immediate;
            bool jumps = step->op == OP_JUMP || step->op == OP_LOOP_REPEAT;
            at = jumps ? (uint32_t)step->immediate : at + 1;
        }
    }
    return false;
}
