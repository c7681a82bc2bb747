/* A finding's witness: the graph of its run, and the accesses that it is about. Of a large graph it
 * shows only the last events of the items concerned, and the writes that those read. */
#include "worker/search/stateless/explain.h"
#include "worker/search/stateless/graph.h"

#include <stdlib.h>

enum { WHOLE_GRAPH_UP_TO = 64, EVENTS_PER_ITEM = 12 };

typedef struct {
    const trace *what;
    const graph_event *in_graph; /* or NULL */
} shown_event;

typedef struct {
    explainer *out;
    LIST(shown_event) events;
    LIST(result_edge) edges;
} drawing;

static bool is_same_access(const trace *a, const trace *b)
{
    return a->step == b->step && trace_same_item(a, b) && a->tick == b->tick &&
           a->kind == b->kind && a->object == b->object && a->offset == b->offset;
}

static uint32_t find(const drawing *made, const trace *what)
{
    for (uint32_t i = 0; i < made->events.count; i++)
        if (made->events.items[i].what == what ||
            (what->step && is_same_access(made->events.items[i].what, what)))
            return i;
    return NO_INDEX;
}

static void show(drawing *made, const trace *what, const graph_event *in_graph)
{
    if (find(made, what) == NO_INDEX)
        made->out->failed |= !LIST_ADD(made->out->mem, made->events, (shown_event){what, in_graph});
}

static void choose_events(drawing *made, const run_state *run, const sighting *seen)
{
    uint32_t taken[2] = {0, 0};
    for (size_t i = run->now.events.count; i-- > 0;) {
        const graph_event *each = run->now.events.items[i];
        bool is_wanted = run->now.events.count <= WHOLE_GRAPH_UP_TO;
        for (size_t side = 0; side < 2 && !is_wanted; side++)
            is_wanted = trace_same_item(&each->what, &seen->events[side]) &&
                        taken[side]++ < EVENTS_PER_ITEM;
        if (is_wanted)
            show(made, &each->what, each);
        if (is_wanted && each->source)
            show(made, &each->source->what, each->source);
    }
    bool is_small = run->now.events.count + run->now.other_accesses.count <= WHOLE_GRAPH_UP_TO;
    uint32_t own = 0;
    for (size_t i = run->now.other_accesses.count; i-- > 0;) {
        const trace *each = &run->now.other_accesses.items[i];
        if (is_small || (trace_same_item(each, &seen->events[0]) &&
                         each->tick <= seen->events[0].tick && own++ < EVENTS_PER_ITEM))
            show(made, each, NULL);
    }
    for (uint32_t side = 0; side < seen->event_count; side++)
        if (seen->events[side].step)
            show(made, &seen->events[side], NULL);
}

static int in_program_order(const void *left, const void *right)
{
    const shown_event *sides[] = {left, right};
    int64_t keys[2][7];
    for (size_t i = 0; i < 2; i++) {
        const trace *at = sides[i]->what;
        const graph_event *listed = sides[i]->in_graph;
        int64_t key[] = {
            at->step != NULL, at->group, at->item, at->tick, listed ? listed->index : INT64_MAX,
            at->object,       at->offset};
        for (size_t k = 0; k < sizeof key / sizeof *key; k++)
            keys[i][k] = key[k];
    }
    for (size_t k = 0; k < sizeof keys[0] / sizeof *keys[0]; k++)
        if (keys[0][k] != keys[1][k])
            return keys[0][k] < keys[1][k] ? -1 : 1;
    return 0;
}

static void add_edge(drawing *made, const char *kind, uint32_t from, uint32_t to)
{
    if (from != NO_INDEX && to != NO_INDEX)
        made->out->failed |= !LIST_ADD(made->out->mem, made->edges, (result_edge){kind, from, to});
}

static uint32_t next_shown_write(const drawing *made, const graph_event *write)
{
    const graph_location *location = write->location;
    uint32_t next = NO_INDEX;
    for (size_t i = location->writes.count - 1; location->writes.items[i] != write; i--) {
        uint32_t index = find(made, &location->writes.items[i]->what);
        next = index == NO_INDEX ? next : index;
    }
    return next;
}

static void add_edges_of(drawing *made, uint32_t index)
{
    const shown_event *shown = &made->events.items[index];
    const graph_event *each = shown->in_graph;
    bool has_next = index + 1 < made->events.count && shown->what->step &&
                    trace_same_item(shown->what, shown[1].what);
    if (has_next)
        add_edge(made, "sb", index, index + 1);
    if (!each)
        return;
    if (each->source)
        add_edge(made, "rf", find(made, &each->source->what), index);
    if (each->source && each->what.in_update && has_next)
        add_edge(made, "rmw", index, index + 1);
    if (each->what.kind == EVENT_WRITE)
        add_edge(made, "co", index, next_shown_write(made, each));
    for (uint32_t other = index + 1; each->what.kind == EVENT_BARRIER && other < made->events.count;
         other++)
        if (made->events.items[other].in_graph &&
            made->events.items[other].in_graph->rendezvous == each->rendezvous) {
            add_edge(made, "bar", index, other);
            break;
        }
}

result_witness stateless_explain_witness(explainer *out, const run_state *run, const sighting *seen)
{
    drawing made = {.out = out};
    choose_events(&made, run, seen);
    result_event *events = explain_array(out, made.events.count, sizeof *events);
    if (!events || made.events.count == 0)
        return (result_witness){0};
    qsort(made.events.items, made.events.count, sizeof *made.events.items, in_program_order);
    for (uint32_t i = 0; i < made.events.count; i++) {
        events[i] = stateless_explain_event(out, run->setting, made.events.items[i].what);
        add_edges_of(&made, i);
    }
    if (seen->identity.kind == FINDING_DATA_RACE)
        add_edge(&made, "race", find(&made, &seen->events[0]), find(&made, &seen->events[1]));
    return (result_witness){events, made.edges.items, made.events.count, made.edges.count};
}
