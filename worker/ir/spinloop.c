#include "worker/ir/spinloop.h"

#include <string.h>

static bool is_observed(const final_condition *asked, uint32_t thread, uint32_t reg)
{
    for (size_t i = 0; thread != NO_INDEX && i < asked->term_count; i++)
        if (asked->terms[i].thread == thread && asked->terms[i].index == reg)
            return true;
    return false;
}

bool spinloop_register_is_live(const program_function *function, uint32_t guard, uint32_t reg,
                               const final_condition *asked, uint32_t thread, uint32_t *scratch)
{
    uint32_t *seen = memset(scratch, 0, function->length * sizeof *scratch);
    uint32_t *pending = scratch + function->length;
    size_t pending_count = 0;
    pending[pending_count++] = guard;
    while (pending_count > 0) {
        for (uint32_t at = pending[--pending_count]; !seen[at]; at++) {
            const instruction *step = &function->code[at];
            seen[at] = true;
            EACH_READ (read, step)
                if (read == reg)
                    return true;
            if (step->op == OP_RETURN && is_observed(asked, thread, reg))
                return true;
            if (register_range_has(instruction_writes(step), reg))
                break;
            if (opcode_jumps(step->op))
                pending[pending_count++] = (uint32_t)step->immediate;
            if (opcode_has(step->op, OPCODE_NO_FALL_THROUGH))
                break;
        }
    }
    return false;
}
