#include "worker/ir/path_facts.h"

typedef struct {
    path_facts **before;
    path_facts *at_return; /* of each function */
    bool has_changed;
} analysis;

static void add(analysis *self, path_facts *known, path_facts more)
{
    self->has_changed |= (more & ~*known) != 0;
    *known |= more;
}

static void pass_on(analysis *self, size_t function, const instruction *step, uint32_t index,
                    path_facts facts)
{
    path_facts *before = self->before[function];
    if (step->op == OP_CALL) {
        add(self, &self->before[step->immediate][0], facts);
        facts = self->at_return[step->immediate];
    }
    if (opcode_jumps(step->op))
        add(self, &before[step->immediate], facts);
    if (step->op == OP_RETURN)
        add(self, &self->at_return[function], facts);
    else if (step->op != OP_JUMP)
        add(self, &before[index + 1], facts);
}

path_facts **path_facts_find(const program *code, const shared_accesses *accesses,
                             path_step *follow, const void *context, arena *mem)
{
    size_t count = code->functions.count;
    const program_function *bodies = code->functions.items;
    analysis self = {ARENA_NEW(mem, path_facts *, count), ARENA_NEW(mem, path_facts, count), true};
    if (!self.before || !self.at_return)
        return NULL;
    for (size_t f = 0; f < count; f++)
        if (accesses->is_shared[f] &&
            !(self.before[f] = ARENA_NEW(mem, path_facts, bodies[f].length)))
            return NULL;
    while (self.has_changed) {
        self.has_changed = false;
        for (size_t f = 0; f < count; f++)
            for (uint32_t i = 0; self.before[f] && i < bodies[f].length; i++)
                pass_on(&self, f, &bodies[f].code[i], i,
                        follow(context, &bodies[f].code[i], self.before[f][i]));
    }
    return self.before;
}
