#include "worker/program/liveness.h"

#include <string.h>

static bool reads(const instruction *step, uint32_t reg)
{
    switch (step->op) {
    case OP_MOVE:
    case OP_LOAD:
    case OP_JUMP_IF_ZERO:
    case OP_RETURN:
        return step->a == reg;
    case OP_OFFSET:
    case OP_STORE:
    case OP_UPDATE:
        return step->a == reg || step->b == reg;
    case OP_COMPARE_EXCHANGE:
        return step->a == reg || step->b == reg || step->c == reg;
    case OP_CALL:
        return reg >= step->a && reg < step->a + step->b;
    default:
        return step->op <= OP_EITHER && (step->a == reg || step->b == reg);
    }
}

static bool writes(const instruction *step, uint32_t reg)
{
    if (step->op == OP_COMPARE_EXCHANGE)
        return step->result == reg || step->result + 1 == reg;
    bool has_result = step->op <= OP_LOAD || step->op == OP_UPDATE || step->op == OP_CALL;
    return has_result && step->result == reg;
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
            if (writes(step, reg) || step->op == OP_RETURN)
                break;
            if (step->op == OP_JUMP_IF_ZERO)
                pending[pending_count++] = (uint32_t)step->immediate;
            bool jumps = step->op == OP_JUMP || step->op == OP_LOOP_REPEAT;
            at = jumps ? (uint32_t)step->immediate : at + 1;
        }
    }
    return false;
}
