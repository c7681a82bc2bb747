#include "worker/search/ptx/rules.h"

#include "worker/interp/parts.h"
#include "worker/ir/builder/rewrite.h"

/* Sets of scopes. */
typedef struct {
    unsigned releasing, acquiring; /* accesses */
    unsigned other_writes, other_reads;
} access_scopes;

static void note_step(ptx_rules *rules, access_scopes *seen, const instruction *step)
{
    unsigned scope = 1U << (step->scope < SCOPE_DEVICE ? step->scope : SCOPE_DEVICE);
    bool acquires = program_order_acquires(step->order);
    rules->passes_values |= step->op == OP_COLLECTIVE || step->op == OP_SYNCHRONIZE;
    if (step->op == OP_FENCE && acquires)
        rules->acquire_scopes |= scope;
    if (!opcode_has(step->op, OPCODE_ACCESS) || step->order == ORDER_NONE)
        return;
    if (step->op != OP_LOAD)
        *(step->order >= ORDER_RELEASE ? &seen->releasing : &seen->other_writes) |= scope;
    if (step->op != OP_STORE)
        *(acquires ? &seen->acquiring : &seen->other_reads) |= scope;
}

static bool are_unequal(unsigned ordered, unsigned others)
{
    return ordered && (others || ordered & (ordered - 1));
}

const ptx_rules *ptx_rules_find(const machine_plan *plan, arena *mem)
{
    ptx_rules *rules = ARENA_NEW(mem, ptx_rules, 1);
    if (!rules)
        return NULL;
    access_scopes seen = {0};
    for (size_t f = 0; f < plan->code->functions.count; f++) {
        const program_function *body = plan->routines[f].source;
        for (uint32_t i = 0; body && i < body->length; i++)
            note_step(rules, &seen, &body->code[i]);
    }
    rules->pools_fences = !plan->has_other_orders;
    rules->acquire_scopes |= seen.acquiring;
    rules->releases_early = are_unequal(seen.releasing, seen.other_writes);
    rules->acquires_late = are_unequal(seen.acquiring, seen.other_reads);
    bool has_both = (seen.releasing | seen.other_writes) && (seen.acquiring | seen.other_reads);
    return !has_both || ptx_sites_find(rules, plan, mem) ? rules : NULL;
}

static void narrow_to_device(const void *context, instruction *step)
{
    (void)context;
    if (step->scope == SCOPE_ALL_DEVICES)
        step->scope = SCOPE_DEVICE;
}

bool ptx_rules_unify_scopes(program *code, arena *mem)
{
    unsigned scopes = 0, both = 1U << SCOPE_DEVICE | 1U << SCOPE_ALL_DEVICES;
    for (size_t f = 0; f < code->functions.count; f++)
        for (uint32_t i = 0; i < code->functions.items[f].length; i++)
            scopes |= 1U << code->functions.items[f].code[i].scope;
    return (scopes & both) != both || rewrite_instructions(code, narrow_to_device, NULL, mem);
}
