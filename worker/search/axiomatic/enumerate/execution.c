#include "worker/search/axiomatic/enumerate/execution.h"

#include "worker/ir/spinloop.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"

int execution_compare_keys(execution_key a, execution_key b)
{
    for (uint32_t i = 0; i < a.count && i < b.count; i++)
        if (a.choices[i] != b.choices[i])
            return a.choices[i] < b.choices[i] ? -1 : 1;
    return 0;
}

execution_key execution_copy_key(const execution *found, arena *mem)
{
    execution_key key = found->key;
    return (execution_key){arena_copy(mem, key.choices, key.count, sizeof *key.choices), key.count};
}

void execution_observe(const execution *found, int64_t *values)
{
    pre_execution *shape = found->shape;
    const final_condition *asked = shape->space->asked;
    for (size_t i = 0; i < asked->term_count; i++) {
        const condition_term *term = &asked->terms[i];
        assert(!COSTLY_CHECKS || term->index == NO_INDEX || shape->space->kernel ||
               term->thread != NO_INDEX ||
               set_next(shape->graph.shape,
                        shape->graph.co.bounds[BOUND_MUST] +
                            matrix_row(shape->graph.shape, shape->last_writes[term->index]),
                        0) == shape->graph.shape.events);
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

static bool changed_nothing(pre_execution *shape, uint32_t thread, const possible_wait *wait)
{
    uint32_t first = shape->formula_starts[thread];
    for (size_t i = 0; i < wait->pair_count; i++)
        if (values_get(&shape->values, first + wait->pairs[i].before) !=
            values_get(&shape->values, first + wait->pairs[i].after))
            return false;
    return true;
}

static bool may_release(const pre_execution *shape, uint32_t write)
{
    const event *events = shape->events;
    if (events[write].order == ORDER_NONE)
        return false;
    bool releases = events[write].in_update;
    for (uint32_t e = shape->thread_starts[events[write].thread]; e <= write; e++)
        releases |= events[e].order >= ORDER_RELEASE;
    return releases;
}

/* Whether this read acquires nothing that another would not. It may repeat an earlier read. Or
 * every later write continues its source's release sequences, so that a later read acquires as
 * much. */
static bool acquires_nothing_of_its_own(const pre_execution *shape, uint32_t read)
{
    const event *events = shape->events;
    uint32_t source = shape->values.sources[read];
    for (uint32_t e = shape->thread_starts[events[read].thread]; e < read; e++)
        if (events[e].origin == events[read].origin && shape->values.sources[e] == source)
            return true;
    matrix_shape rows = shape->graph.shape;
    bool is_carried_on = true;
    EACH_IN (rows, later, shape->graph.co.bounds[BOUND_MUST] + matrix_row(rows, source))
        is_carried_on &=
            events[later].in_update ||
            (events[later].thread == events[source].thread && !events[source].in_update);
    return is_carried_on || !may_release(shape, source);
}

/* Under an axiom such as Visibility, what a wait acquires can allow an outcome. */
static bool can_be_left_out(const pre_execution *shape, uint32_t thread, const possible_wait *wait)
{
    uint32_t first = shape->thread_starts[thread];
    for (uint32_t e = first + wait->first_event; e < first + wait->end_event; e++)
        if (shape->events[e].kind == EVENT_READ && !acquires_nothing_of_its_own(shape, e))
            return false;
    return true;
}

/* paths/loops.c gives the reasoning. */
bool execution_lost_at_bound(const execution *found, const cat_model *model, uint32_t thread)
{
    const thread_path *path = found->shape->paths[thread];
    uint32_t waits = 0;
    for (size_t i = 0; i < path->waits.count; i++) {
        const possible_wait *wait = &path->waits.items[i];
        if (changed_nothing(found->shape, thread, wait) &&
            (model->only_forbids || can_be_left_out(found->shape, thread, wait)) &&
            spinloop_cut_is_harmless(&waits, wait->is_repeated))
            return false;
    }
    return path->end == PATH_REACHES_BOUND;
}
