/* Compares how far two work-items have come through a kernel. */
#include "worker/interp/parts.h"

#include <assert.h>

/* The call that leads on from one frame of the item's stack, or where the item has stopped. */
static const operation *operation_in(const machine *self, uint32_t depth)
{
    return depth < self->depth ? self->stack[depth].call : self->at;
}

static const routine *routine_in(const machine *self, uint32_t depth)
{
    return depth < self->depth ? self->stack[depth].caller : self->running;
}

static bool is_counted_by(const machine_plan *plan, const operation *op, uint32_t counter)
{
    uint32_t at = op->counter;
    while (at != NO_INDEX && at != counter)
        at = plan->outer_counters.items[at];
    return at == counter;
}

/* Compares two items by the outermost loop around both in which their iteration counts differ. */
static int compare_iterations(const machine *first, const machine *second, uint32_t depth)
{
    const machine_plan *plan = first->plan;
    int order = 0;
    for (uint32_t at = operation_in(first, depth)->counter; at != NO_INDEX;
         at = plan->outer_counters.items[at])
        if (first->counters[at] != second->counters[at] &&
            is_counted_by(plan, operation_in(second, depth), at))
            order = first->counters[at] < second->counters[at] ? -1 : 1;
    return order;
}

/* An item in a loop that the other is outside can reach all that the loop's header can. */
static uint32_t rank_against(const flow_graph *graph, uint32_t block, uint32_t other)
{
    uint32_t outermost = block;
    for (uint32_t loop = graph->blocks[block].loop;
         loop != NO_INDEX && !flow_loop_contains(graph, loop, other);
         loop = graph->loops.items[loop].parent)
        outermost = graph->loops.items[loop].header;
    return graph->blocks[outermost].rank;
}

static bool comes_earlier(const routine *owner, const operation *first, const operation *second)
{
    const flow_graph *graph = &owner->graph;
    uint32_t a = graph->block_of[first->step - owner->source->code];
    uint32_t b = graph->block_of[second->step - owner->source->code];
    return a == b ? first < second : rank_against(graph, a, b) < rank_against(graph, b, a);
}

bool machine_precedes(const machine *first, const machine *second)
{
    assert(first->plan == second->plan);
    for (uint32_t depth = 0;; depth++) {
        int order = compare_iterations(first, second, depth);
        if (order != 0)
            return order < 0;
        const operation *a = operation_in(first, depth);
        const operation *b = operation_in(second, depth);
        if (a != b)
            return comes_earlier(depth < first->depth ? first->stack[depth].caller : first->running,
                                 a, b);
        if (depth == first->depth || depth == second->depth)
            return first->depth < second->depth;
    }
}

static uint32_t block_of(const routine *owner, const operation *op)
{
    return owner->graph.block_of[op->step - owner->source->code];
}

machine_approach machine_approach_join(const machine *self, const machine *stopped)
{
    for (uint32_t depth = 0;; depth++) {
        const operation *from = operation_in(self, depth), *to = operation_in(stopped, depth);
        int order = compare_iterations(self, stopped, depth);
        if (order > 0)
            return CANNOT_COME;
        if (order == 0 && from == to && depth == stopped->depth)
            return HAS_COME;
        if (order == 0 && from == to && depth < self->depth)
            continue;
        const routine *owner = routine_in(self, depth);
        const convergence_graph *graph = owner->convergence;
        assert(graph);
        uint32_t source = block_of(owner, from), target = block_of(owner, to);
        if (order < 0)
            target = convergence_end_of_turn(graph, graph->flow.blocks[target].loop);
        bool reaches = source == target ? from <= to : convergence_reaches(graph, source, target);
        return reaches ? MAY_COME : CANNOT_COME;
    }
}

uint64_t machine_turn_at_join(const machine *self)
{
    assert(self->request.stop == WANTS_JOIN);
    return self->at->c ? self->counters[self->at->counter] : 0;
}

static const convergence_graph *graph_in(const machine *self, uint32_t depth)
{
    return machine_plan_with_joins(self->plan)
        ->routines[routine_in(self, depth)->function]
        .convergence;
}

static uint32_t block_in(const machine *self, uint32_t depth)
{
    return block_of(routine_in(self, depth), operation_in(self, depth));
}

/* Both are in one call at this depth. */
static bool must_have_passed(const machine *self, const machine *stopped, uint32_t depth)
{
    while (depth < self->depth && operation_in(self, depth) == operation_in(stopped, depth))
        depth++;
    uint32_t own = block_in(self, depth), other = block_in(stopped, depth);
    bool has_passed = own == other ? operation_in(stopped, depth) < operation_in(self, depth)
                                   : convergence_dominates(graph_in(self, depth), other, own);
    while (has_passed && ++depth <= stopped->depth)
        has_passed = convergence_must_reach(graph_in(stopped, depth), 0, block_in(stopped, depth));
    return has_passed;
}

machine_loop_place machine_place_in_loop(const machine *self, const machine *stopped)
{
    uint32_t depth = stopped->depth;
    while (depth > 0 && !operation_in(stopped, depth)->is_in_loop)
        depth--;
    for (uint32_t outer = 0; outer < depth; outer++)
        if (operation_in(self, outer) != operation_in(stopped, outer))
            return OUTSIDE_LOOP;
    const convergence_graph *graph = graph_in(stopped, depth);
    uint32_t loop = graph->flow.blocks[block_in(stopped, depth)].loop, own = block_in(self, depth);
    if (loop == NO_INDEX || !flow_loop_contains(&graph->flow, loop, own))
        return OUTSIDE_LOOP;
    bool goes_round = convergence_reaches(graph, own, convergence_end_of_turn(graph, loop));
    return goes_round && must_have_passed(self, stopped, depth) ? LATER_IN_TURN : INSIDE_LOOP;
}
