/* The asynchronous copies of one thread, as cp.async makes them.
 *
 * A private object of the prover's own counts the groups of copies that the thread has committed,
 * and how many of the latest may be under way. So loops carry both as they do any variable. */
#include "worker/search/prove/summary/executor.h"

enum { COMMITTED, UNDER_WAY, CELL_COUNT, WIDEST = 64 };

static bool is_of_pipeline(const instruction *step)
{
    return step->op == OP_SYNCHRONIZE && step->immediate >= SYNC_COPY &&
           step->immediate <= SYNC_COPY_WAIT;
}

static bool has_copies(const program *code, uint32_t function, bool *is_seen)
{
    const program_function *body = &code->functions.items[function];
    is_seen[function] = true;
    for (const instruction *step = body->code; step < body->code + body->length; step++)
        if (is_of_pipeline(step) || (step->op == OP_CALL && !is_seen[step->immediate] &&
                                     has_copies(code, (uint32_t)step->immediate, is_seen)))
            return true;
    return false;
}

bool pipeline_add_object(program *code, uint32_t function, uint32_t *object, arena *mem)
{
    static const data_type count = {DATA_SCALAR, sizeof(int64_t), TYPE_I64};
    bool *is_seen = ARENA_NEW(mem, bool, code->functions.count);
    if (!is_seen)
        return false;
    bool is_needed = code->family == FAMILY_PTX && has_copies(code, function, is_seen);
    *object = is_needed ? (uint32_t)code->objects.count + 1 : 0;
    if (!is_needed)
        return true;
    program_object counts = {.name = "copies",
                             .is_array = true,
                             .initial = ARENA_NEW(mem, uint8_t, CELL_COUNT * count.size),
                             .space = SPACE_PRIVATE,
                             .size = CELL_COUNT * count.size,
                             .type = &count};
    code->objects.capacity = code->objects.count;
    return counts.initial && LIST_ADD(mem, code->objects, counts);
}

static slot cell(const executor *self, uint32_t index)
{
    return (slot){self->objects[self->made->request.pipeline - 1].variable, index};
}

static term count_of(executor *self, const state *at, uint32_t index)
{
    return value_bits(self, state_get(self, at, cell(self, index)), WIDEST);
}

pipeline_counts pipeline_read(executor *self, const state *at)
{
    if (!self->made->request.pipeline)
        return (pipeline_counts){0};
    term committed = count_of(self, at, COMMITTED);
    return (pipeline_counts){committed,
                             term_subtract(self->terms, committed, count_of(self, at, UNDER_WAY))};
}

bool pipeline_step(executor *self, state *at)
{
    const instruction *step = self->step;
    if (!is_of_pipeline(step))
        return false;
    if (step->immediate == SYNC_COPY && !self->probing)
        EXECUTOR_ADD(self, self->made->asyncs,
                     (summary_async){step, self->loop, NO_INDEX, at->way->guard, self->assumed});
    for (uint32_t i = 0; step->immediate == SYNC_COPY_COMMIT && i < CELL_COUNT; i++)
        state_set(self, at, cell(self, i),
                  value_of(term_shift(self->terms, count_of(self, at, i), 1), WIDEST));
    if (step->immediate == SYNC_COPY_WAIT)
        state_set(self, at, cell(self, UNDER_WAY),
                  value_of(value_unsigned(self, at->registers[step->a], 32), WIDEST));
    return true;
}
