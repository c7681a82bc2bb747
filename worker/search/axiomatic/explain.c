#include "worker/search/axiomatic/explain.h"

static result_event explain_bare(explainer *out, const event *what)
{
    return explain_event(out, what, what->origin ? &out->code->threads.items[what->thread] : NULL);
}

call_path axiomatic_explain_calls(explainer *out, const kernel_knowledge *known,
                                  const instruction *step, size_t context)
{
    call_path path = {0};
    out->failed |= !call_path_add_outer(&path, step, out->mem);
    while (context) {
        const call_context *link = known->contexts.keys.items[context - 1].bytes;
        out->failed |= !call_path_add_outer(&path, link->call, out->mem);
        context = link->caller;
    }
    return path;
}

result_event axiomatic_explain_step(explainer *out, const kernel_space *space, event what,
                                    uint32_t context)
{
    what.location = NO_INDEX; /* a kernel's barriers have no labels to show */
    result_event shown = explain_bare(out, &what);
    shown.lacks_value = true;
    if (what.origin)
        shown.item = explain_item(out, space->known->kernel, space->known->items.items[what.thread],
                                  axiomatic_explain_calls(out, space->known, what.origin, context));
    return shown;
}

result_event axiomatic_explain_access(explainer *out, const kernel_space *space,
                                      const path_event *access)
{
    result_event shown = axiomatic_explain_step(out, space, access->what, access->context);
    if (event_is_access(&access->what)) {
        const kernel_location *at = &space->locations.items[access->what.location];
        shown.location = explain_element(out, at->start.object, at->start.offset, at->size);
    }
    return shown;
}

static bool is_unwritten(const pre_execution *shape, uint32_t access)
{
    uint32_t write =
        shape->events[access].kind == EVENT_READ ? shape->values.sources[access] : access;
    const formula *value = &shape->values.formulas[shape->values.of_event[write]];
    return value->known && (value->taint & TAINT_UNWRITTEN);
}

result_event axiomatic_explain_event(explainer *out, const execution *found, uint32_t index)
{
    const pre_execution *shape = found->shape;
    const kernel_space *kernel = shape->space->kernel;
    path_event step = {.what = shape->events[index]};
    if (kernel && step.what.origin)
        step = *kernel_path_event(shape, index);
    result_event shown =
        kernel ? axiomatic_explain_access(out, kernel, &step) : explain_bare(out, &step.what);
    if (!event_is_access(&step.what))
        return shown;
    shown.value = execution_value(found, index);
    if (kernel)
        shown.lacks_value = is_unwritten(shape, index);
    else
        shown.location = explain_location(out, step.what.location);
    return shown;
}

result_event axiomatic_explain_stop(explainer *out, const execution *found, uint32_t thread)
{
    const thread_path *path = found->shape->paths[thread];
    const kernel_space *kernel = found->shape->space->kernel;
    const instruction *stop = path->stop;
    event what = {stop, thread, .order = stop->order, .scope = stop->scope,
                  .regions = stop->regions};
    what.kind = stop->op == OP_LOAD ? EVENT_READ : EVENT_WRITE;
    if (stop->op == OP_BARRIER || path->end == PATH_BLOCKS) {
        what.kind = EVENT_BARRIER;
        what.location = (uint32_t)stop->immediate;
    }
    return kernel ? axiomatic_explain_step(out, kernel, what, path->extra->context)
                  : explain_bare(out, &what);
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
    bool has_met = false;
    for (uint32_t other = 0; other < graph->shape.events; other++) {
        if (candidate_barriers_meet(graph, what, &graph->events[other])) {
            if (e < other && !has_met)
                add_edge(list, "bar", e, other);
            has_met |= e < other;
        } else if (matrix_has(graph->shape, sw, e, other)) {
            add_edge(list, "sw", e, other);
        }
    }
}

result_witness axiomatic_explain_witness(explainer *out, const execution *found,
                                         const uint32_t *race)
{
    uint32_t count = found->shape->graph.shape.events;
    result_event *events = explain_array(out, count, sizeof *events);
    if (!events)
        return (result_witness){0};
    edge_list list = {.out = out};
    const word *sw = consistency_value(found->verdicts, out->model->sw);
    for (uint32_t e = 0; e < count; e++) {
        events[e] = axiomatic_explain_event(out, found, e);
        add_edges_of(&list, found, sw, e);
    }
    if (race)
        add_edge(&list, "race", race[0], race[1]);
    return (result_witness){events, list.edges.items, count, list.edges.count};
}
