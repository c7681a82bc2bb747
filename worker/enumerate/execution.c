#include "worker/enumerate/execution.h"

#include "worker/enumerate/kernel_skeleton.h"

int execution_compare_keys(execution_key a, execution_key b)
{
    for (uint32_t i = 0; i < a.count && i < b.count; i++)
        if (a.choices[i] != b.choices[i])
            return a.choices[i] < b.choices[i] ? -1 : 1;
    return 0;
}

void execution_observe(const execution *found, int64_t *values)
{
    skeleton *shape = found->shape;
    const question *asked = shape->space->asked;
    for (size_t i = 0; i < asked->term_count; i++) {
        const question_term *term = &asked->terms[i];
        if (term->index == NO_INDEX)
            values[i] = 0;
        else if (shape->space->kernel)
            values[i] = kernel_final_value(shape, term->index, (int64_t)term->offset,
                                           program_type_size(term->type));
        else if (term->thread == NO_INDEX)
            values[i] = execution_value(found, shape->last_writes[term->index]);
        else
            values[i] = values_get(&shape->values, shape->term_formulas[i]);
    }
}

static bool changed_nothing(skeleton *shape, uint32_t thread, const possible_wait *wait)
{
    uint32_t first = shape->formula_starts[thread];
    for (size_t i = 0; i < wait->pair_count; i++)
        if (values_get(&shape->values, first + wait->pairs[i].before) !=
            values_get(&shape->values, first + wait->pairs[i].after))
            return false;
    return true;
}

/* loops.c gives the reasoning. */
bool execution_lost_at_bound(const execution *found, uint32_t thread)
{
    const thread_path *path = found->shape->paths[thread];
    size_t waits = 0;
    for (size_t i = 0; i < path->waits.count; i++) {
        const possible_wait *wait = &path->waits.items[i];
        if (changed_nothing(found->shape, thread, wait) && (wait->is_repeated || ++waits == 2))
            return false;
    }
    return path->end == PATH_REACHES_BOUND;
}
