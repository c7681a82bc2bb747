#include "worker/findings/explain.h"

#include "worker/search/axiomatic/kernel_explain.h"

#include <string.h>

const char *explain_checked(explainer *out, const char *text)
{
    out->failed |= !text;
    return text ? text : "";
}

const char *explain_text(explainer *out, const char *text)
{
    return explain_checked(out, arena_string(out->mem, text, strlen(text)));
}

void *explain_array(explainer *out, size_t count, size_t size)
{
    void *items = arena_alloc(out->mem, count, size);
    out->failed |= !items;
    return items;
}

const char *explain_strict_filter(explainer *out, const final_condition *asked)
{
    source_pos at = asked->filter_at;
    return EXPLAIN(out,
                   "the filter%s drops them all, so a claim holds, and no race is found, only "
                   "vacuously",
                   at.line ? EXPLAIN(out, " at line %u, column %u", at.line, at.column) : "");
}

const char *describe_location(explainer *out, uint32_t location)
{
    return explain_text(out,
                        explain_checked(out, program_location_name(out->code, location, out->mem)));
}

result_event describe_without_value(explainer *out, const event *what)
{
    const program *code = out->code;
    result_event shown = {.at = {code->file, 0, 0},
                          .thread = "init",
                          .work_group = -1,
                          .device = -1,
                          .operation = what->kind,
                          .atomic = event_is_access(what) && what->order != ORDER_NONE,
                          .order = program_order_name(what->order)};
    if (code->has_placement) {
        shown.scope = program_scope_name_in(code, what->origin, what->scope);
        if (code->family == FAMILY_OPENCL) {
            shown.region_bits = what->regions;
            shown.regions = program_regions_name(what->regions);
        }
    }
    if (what->kind == EVENT_BARRIER && what->location < code->barrier_labels.count &&
        code->barrier_labels.items[what->location][0])
        shown.label = explain_text(out, code->barrier_labels.items[what->location]);
    if (!what->origin)
        return shown;
    const program_thread *thread = &code->threads.items[what->thread];
    shown.at = program_position(code, what->origin);
    shown.thread = explain_text(out, thread->name);
    if (code->has_placement) {
        shown.work_group = thread->work_group;
        shown.device = thread->device;
    }
    return shown;
}

result_event describe_event(explainer *out, const execution *found, uint32_t index)
{
    if (found->shape->space->kernel)
        return kernel_describe_event(out, found, index);
    const event *what = &found->shape->events[index];
    result_event shown = describe_without_value(out, what);
    if (event_is_access(what)) {
        shown.location = describe_location(out, what->location);
        shown.value = execution_value(found, index);
    }
    return shown;
}

result_event describe_stop(explainer *out, const execution *found, uint32_t thread)
{
    const instruction *stop = found->shape->paths[thread]->stop;
    event what = {stop, thread, .order = stop->order, .scope = stop->scope,
                  .regions = stop->regions};
    what.kind = stop->op == OP_LOAD ? EVENT_READ : EVENT_WRITE;
    if (stop->op == OP_BARRIER) {
        what.kind = EVENT_BARRIER;
        what.location = (uint32_t)stop->immediate;
    }
    return describe_without_value(out, &what);
}

typedef struct {
    explainer *out;
    LIST(result_edge) edges;
} edge_list;

static void add_edge(edge_list *list, const char *kind, uint32_t from, uint32_t to)
{
    list->out->failed |= !LIST_ADD(list->out->mem, list->edges, (result_edge){kind, from, to});
}

static uint32_t count_members(matrix_shape shape, const word *set)
{
    uint32_t count = 0;
    for (uint32_t w = 0; w < shape.words; w++)
        count += (uint32_t)__builtin_popcountll(set[w]);
    return count;
}

/* In a total order, the next element is the later one that has all the others after it. */
static void add_coherence_edge(edge_list *list, const candidate *graph, uint32_t write)
{
    const word *co = graph->co.bounds[BOUND_MUST];
    const word *later = co + matrix_row(graph->shape, write);
    uint32_t later_count = count_members(graph->shape, later);
    EACH_IN (graph->shape, next, later)
        if (count_members(graph->shape, co + matrix_row(graph->shape, next)) == later_count - 1)
            add_edge(list, "co", write, next);
}

/* To each event that follows in program order with none between. Taken in the order of the text,
 * those have falling ranks. */
static void add_program_order_edges(edge_list *list, const candidate *graph, uint32_t e)
{
    const event *events = graph->events;
    uint32_t last = NO_INDEX;
    for (uint32_t next = e + 1; next < graph->thread_starts[events[e].thread + 1]; next++) {
        if (!event_is_sequenced(&events[e], &events[next]) ||
            (last != NO_INDEX && event_is_sequenced(&events[last], &events[next])))
            continue;
        add_edge(list, "sb", e, next);
        last = next;
    }
}

static void add_edges_of(edge_list *list, const execution *found, const word *sw, uint32_t e)
{
    const candidate *graph = &found->shape->graph;
    const event *what = &graph->events[e];
    if (what->origin)
        add_program_order_edges(list, graph, e);
    if (what->kind == EVENT_READ)
        add_edge(list, "rf", found->shape->values.sources[e], e);
    if (what->kind == EVENT_READ && what->in_update)
        add_edge(list, "rmw", e, e + 1);
    if (what->kind == EVENT_WRITE)
        add_coherence_edge(list, graph, e);
    for (uint32_t other = 0; other < graph->shape.events; other++) {
        if (candidate_barriers_meet(graph, what, &graph->events[other])) {
            if (e < other)
                add_edge(list, "bar", e, other);
        } else if (matrix_has(graph->shape, sw, e, other)) {
            add_edge(list, "sw", e, other);
        }
    }
}

result_witness describe_witness(explainer *out, const execution *found, const uint32_t *race)
{
    uint32_t count = found->shape->graph.shape.events;
    result_event *events = explain_array(out, count, sizeof *events);
    if (!events)
        return (result_witness){0};
    edge_list list = {.out = out};
    const word *sw = consistency_value(found->verdicts, out->model->sw);
    for (uint32_t e = 0; e < count; e++) {
        events[e] = describe_event(out, found, e);
        add_edges_of(&list, found, sw, e);
    }
    if (race)
        add_edge(&list, "race", race[0], race[1]);
    return (result_witness){events, list.edges.items, count, list.edges.count};
}
