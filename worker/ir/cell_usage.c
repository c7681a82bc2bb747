#include "worker/ir/cell_usage.h"

#include <assert.h>

static const opcode commuting[] = {OP_ADD, OP_AND, OP_OR,           OP_XOR,
                                   OP_MIN, OP_MAX, OP_UNSIGNED_MIN, OP_UNSIGNED_MAX};

/* Atomics race unless they name the same scope. No search lets items share a cell through a scope
 * below the work-group without comparing scopes itself, so those count as the work-group's. */
enum { OPERATIONS = sizeof commuting / sizeof *commuting, SIZES = 2, SCOPES = 3 };
_Static_assert(USAGE_FIRST_COMMUTING + OPERATIONS * SCOPES * SIZES <= USAGE_EXCLUSIVE,
               "classes fit");

int cell_usage_commuting_index(opcode update)
{
    for (int i = 0; i < OPERATIONS; i++)
        if (commuting[i] == (update == OP_SUBTRACT ? OP_ADD : update))
            return i;
    return -1;
}

uint8_t cell_usage_commuting_class(const instruction *step)
{
    if (step->op != OP_UPDATE || !step->result_unused || step->order != ORDER_RELAXED ||
        (step->type != TYPE_I32 && step->type != TYPE_I64))
        return USAGE_NONE;
    int index = cell_usage_commuting_index(step->update);
    int scope = step->scope > SCOPE_WORK_GROUP ? step->scope - SCOPE_WORK_GROUP : 0;
    if (index < 0)
        return USAGE_NONE;
    return USAGE_FIRST_COMMUTING + (index * SCOPES + scope) * SIZES + (step->type == TYPE_I64);
}

opcode cell_usage_commuting_operation(uint8_t commuting_class)
{
    assert(cell_usage_commutes(commuting_class));
    return commuting[(commuting_class - USAGE_FIRST_COMMUTING) / (SCOPES * SIZES)];
}
