/* Says whether happens-before orders a location's plain and atomic accesses into phases. */
#include "worker/search/axiomatic/verdict.h"

#include "worker/search/axiomatic/accumulator.h"
#include "worker/search/axiomatic/explain.h"
#include "worker/search/axiomatic/paths/kernel_space.h"

#include <assert.h>

typedef struct {
    explainer *out;
    const execution *found;
    const candidate *graph;
    const word *hb;
} timeline;

static bool is_atomic(const timeline *line, uint32_t e)
{
    return line->graph->events[e].order != ORDER_NONE;
}

static bool precedes(const timeline *line, uint32_t a, uint32_t b)
{
    if (line->graph->events[a].thread == line->graph->events[b].thread)
        return a < b;
    return matrix_has(line->graph->shape, line->hb, a, b);
}

/* Sorts accesses along happens-before, staying with one kind for as long as that allows. */
static void sort_accesses(const timeline *line, uint32_t *accesses, uint32_t count)
{
    uint32_t *waits_for = explain_array(line->out, line->graph->shape.events, sizeof *waits_for);
    for (uint32_t i = 0; waits_for && i < count; i++)
        for (uint32_t j = 0; j < count; j++)
            waits_for[accesses[j]] += precedes(line, accesses[i], accesses[j]);
    for (uint32_t placed = 0; waits_for && placed < count; placed++) {
        uint32_t best = placed;
        uint32_t best_cost = UINT32_MAX;
        for (uint32_t i = placed; i < count; i++) {
            bool switches =
                placed > 0 && is_atomic(line, accesses[i]) != is_atomic(line, accesses[placed - 1]);
            uint32_t cost = 2 * waits_for[accesses[i]] + switches;
            if (cost < best_cost) {
                best = i;
                best_cost = cost;
            }
        }
        uint32_t chosen = accesses[best];
        for (uint32_t i = best; i > placed; i--)
            accesses[i] = accesses[i - 1];
        accesses[placed] = chosen;
        for (uint32_t i = placed + 1; i < count; i++)
            waits_for[accesses[i]] -= precedes(line, chosen, accesses[i]);
    }
}

static bool mark_barrier(const timeline *line, uint32_t a, uint32_t b, word *chosen)
{
    const candidate *graph = line->graph;
    const event *events = graph->events;
    for (uint32_t i = a + 1; i < graph->thread_starts[events[a].thread + 1]; i++) {
        if (events[i].kind != EVENT_BARRIER || !precedes(line, i, b))
            continue;
        for (uint32_t j = graph->thread_starts[events[b].thread]; j < b; j++) {
            if (candidate_barriers_meet(graph, &events[i], &events[j]) && precedes(line, a, j)) {
                set_add(chosen, i);
                set_add(chosen, j);
                return true;
            }
        }
    }
    return false;
}

/* A barrier is named before atomics that happen to synchronise as well. Otherwise happens-before
 * leaves a's thread at the last event there that precedes b, and enters b's thread at the first
 * that a precedes. */
static void mark_link(const timeline *line, uint32_t a, uint32_t b, word *chosen)
{
    const candidate *graph = line->graph;
    if (graph->events[a].thread == graph->events[b].thread || !precedes(line, a, b) ||
        mark_barrier(line, a, b, chosen))
        return;
    uint32_t leaves = graph->thread_starts[graph->events[a].thread + 1] - 1;
    while (!precedes(line, leaves, b))
        leaves--;
    uint32_t enters = graph->thread_starts[graph->events[b].thread];
    while (!precedes(line, a, enters))
        enters++;
    set_add(chosen, leaves);
    set_add(chosen, enters);
}

static void explain_separators(const timeline *line, const uint32_t *before, const uint32_t *start,
                               const uint32_t *end, result_phase *phase)
{
    matrix_shape shape = line->graph->shape;
    word *chosen = explain_array(line->out, shape.words, sizeof *chosen);
    if (!chosen)
        return;
    for (const uint32_t *a = before; a < start; a++)
        for (const uint32_t *b = start; b < end; b++)
            mark_link(line, *a, *b, chosen);
    LIST(result_event) separators = {0};
    EACH_IN (shape, e, chosen)
        line->out->failed |= !LIST_ADD(line->out->mem, separators,
                                       axiomatic_explain_event(line->out, line->found, e));
    phase->separators = separators.items;
    phase->separator_count = separators.count;
}

static void explain_phases(explainer *out, const execution *found, uint32_t location,
                           uint32_t count, result_phasing *phasing)
{
    timeline line = {out, found, &found->shape->graph,
                     consistency_value(found->verdicts, out->model->hb)};
    uint32_t *accesses = explain_array(out, count, sizeof *accesses);
    result_event *shown = explain_array(out, count, sizeof *shown);
    result_phase *phases = explain_array(out, count, sizeof *phases);
    if (!accesses || !shown || !phases)
        return;
    uint32_t *next = accesses;
    EACH_IN (line.graph->shape, e, found->shape->accesses + matrix_row(line.graph->shape, location))
        *next++ = e;
    assert(next == accesses + count);
    sort_accesses(&line, accesses, count);
    phasing->phases = phases;
    for (uint32_t before = 0, start = 0, end = 0; start < count; before = start, start = end) {
        bool atomic = is_atomic(&line, accesses[start]);
        for (; end < count && is_atomic(&line, accesses[end]) == atomic; end++)
            shown[end] = axiomatic_explain_event(out, found, accesses[end]);
        result_phase *phase = &phases[phasing->phase_count++];
        *phase = (result_phase){atomic, shown + start, .access_count = end - start};
        explain_separators(&line, accesses + before, accesses + start, accesses + end, phase);
    }
}

static phase_accumulator merge_accumulators(const search *done, size_t index)
{
    phase_accumulator merged = {0};
    const accumulator *each = NULL;
    for (size_t i = 0; (each = search_visitor_state(done, i)); i++) {
        const phase_accumulator *other = &each->phases[index];
        example_merge(&merged.unordered, &other->unordered);
        merged.has_kind[0] |= other->has_kind[0];
        merged.has_kind[1] |= other->has_kind[1];
        if (other->access_count > merged.access_count && other->fullest.key.count > 0) {
            merged.access_count = other->access_count;
            merged.fullest = other->fullest;
        } else if (other->access_count == merged.access_count) {
            example_merge(&merged.fullest, &other->fullest);
        }
    }
    return merged;
}

/* A kernel has one entry for all the locations of a variable, and a litmus test one for each. */
static uint32_t entry_of(const accumulator_plan *plan, size_t index)
{
    uint32_t location = plan->mixed_locations.items[index];
    const kernel_space *kernel = plan->space->kernel;
    return kernel ? kernel->locations.items[location].start.object : location;
}

/* Whether executions make both kinds of access. A path can have accesses that no execution makes.
 */
static bool is_really_mixed(const phase_accumulator *seen)
{
    return seen->unordered.key.count > 0 || (seen->has_kind[0] && seen->has_kind[1]);
}

static bool is_better_example(const phase_accumulator *a, const phase_accumulator *b)
{
    if (!is_really_mixed(a) || b->unordered.key.count > 0)
        return false;
    return !is_really_mixed(b) || a->unordered.key.count > 0 || a->access_count > b->access_count;
}

static void explain_phasing(explainer *out, search *done, uint32_t location,
                            const phase_accumulator *merged, bool complete, result_phasing *phasing)
{
    if (merged->unordered.key.count > 0) {
        const execution *found = search_replay(done, merged->unordered.key);
        phasing->phased = ANSWER_NO;
        for (size_t side = 0; side < 2; side++)
            phasing->unordered[side] =
                axiomatic_explain_event(out, found, merged->unordered.events[side]);
    } else if (complete && merged->fullest.key.count > 0) {
        phasing->phased = ANSWER_YES;
        explain_phases(out, search_replay(done, merged->fullest.key), location,
                       merged->access_count, phasing);
    }
}

void phases_report(explainer *out, search *done, check_result *result)
{
    const accumulator_plan *plan = ((const accumulator *)search_visitor_state(done, 0))->plan;
    size_t count = plan->mixed_locations.count;
    result_phasing *phasings = explain_array(out, count, sizeof *phasings);
    result->phasings = phasings;
    for (size_t i = 0; phasings && i < count;) {
        uint32_t entry = entry_of(plan, i);
        size_t shown = i;
        phase_accumulator best = merge_accumulators(done, i);
        for (i++; i < count && entry_of(plan, i) == entry; i++) {
            phase_accumulator other = merge_accumulators(done, i);
            if (is_better_example(&other, &best)) {
                best = other;
                shown = i;
            }
        }
        if (plan->space->kernel && !is_really_mixed(&best))
            continue;
        result_phasing *phasing = &phasings[result->phasing_count++];
        phasing->location = plan->space->kernel
                                ? explain_text(out, out->code->objects.items[entry].name)
                                : explain_location(out, entry);
        explain_phasing(out, done, plan->mixed_locations.items[shown], &best,
                        result_is_complete(result), phasing);
    }
}
