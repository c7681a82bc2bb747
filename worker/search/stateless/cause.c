/* Lists the events around a race as two threads, for race_cause.c to explain: the first access and
 * what follows it, and the second with what precedes it. Beyond a barrier, a group's other items
 * count as well. */
#include "worker/search/stateless/explain.h"
#include "worker/search/stateless/graph.h"

#include <assert.h>

enum { MOST_EVENTS_PER_SIDE = 64, ROOM = 2 * MOST_EVENTS_PER_SIDE + 5 };

typedef struct {
    event events[ROOM]; /* event 0 stands for every write that is left out */
    const graph_event *in_graph[ROOM];
    uint32_t sources[ROOM];
    uint32_t count;
} excerpt;

static uint32_t add_event(excerpt *made, uint32_t thread, const trace *what,
                          const graph_event *listed)
{
    assert(made->count < ROOM);
    made->in_graph[made->count] = listed;
    made->events[made->count] = (event){what->step,
                                        thread,
                                        .kind = what->kind,
                                        .order = what->order,
                                        .scope = what->scope,
                                        .regions = what->regions,
                                        .in_update = what->in_update};
    return made->count++;
}

static bool leads_to(const trace *early, const trace *late, uint8_t regions)
{
    if (trace_same_item(early, late))
        return early->tick < late->tick;
    size_t region = regions >> 1;
    return early->group == late->group && early->epochs[region] < late->epochs[region];
}

static void add_side(excerpt *made, const run_state *run, uint32_t thread, const trace *access)
{
    uint32_t first = made->count;
    for (size_t i = 0; i < run->now.events.count && made->count - first < MOST_EVENTS_PER_SIDE;
         i++) {
        const graph_event *each = run->now.events.items[i];
        bool belongs = thread == 0 ? leads_to(access, &each->what, access->regions)
                                   : leads_to(&each->what, access, access->regions);
        if (belongs && each->what.kind != EVENT_BARRIER)
            add_event(made, thread, &each->what, each);
    }
}

/* The write in the excerpt that a read takes, directly or through updates; else 0. */
static uint32_t find_source(const excerpt *made, const graph_event *read, uint32_t end)
{
    for (const graph_event *write = read->source; write->index != NO_INDEX;
         write = write->previous->source) {
        for (uint32_t i = 1; i < end; i++)
            if (made->in_graph[i] == write)
                return i;
        if (!write->what.in_update)
            break;
    }
    return 0;
}

result_finding stateless_explain_race(explainer *out, const run_state *run, const sighting *race,
                                      finding_record record)
{
    const trace *early = &race->events[0];
    const trace *late = &race->events[1];
    const launch *kernel = run->setting->kernel;
    race_calls calls = {kernel};
    for (size_t side = 0; kernel && side < 2; side++)
        calls.paths[side] = stateless_explain_calls(out, run->setting, &race->events[side]);
    const instruction *barrier = late->barriers > early->barriers ? late->last_barrier : NULL;
    trace between = {
        .step = barrier, .kind = EVENT_BARRIER, .regions = barrier ? barrier->regions : 0};
    excerpt made = {.events = {{NULL, NO_INDEX, .kind = EVENT_WRITE}}, .count = 1};
    uint32_t starts[3] = {add_event(&made, 0, early, NULL)};
    if (barrier)
        add_event(&made, 0, &between, NULL);
    add_side(&made, run, 0, early);
    starts[1] = made.count;
    add_side(&made, run, 1, late);
    if (barrier)
        add_event(&made, 1, &between, NULL);
    starts[2] = add_event(&made, 1, late, NULL) + 1;
    for (uint32_t i = 0; i < made.count; i++)
        if (made.in_graph[i] && made.in_graph[i]->source)
            made.sources[i] = find_source(&made, made.in_graph[i], starts[1]);

    program_thread threads[] = {stateless_explain_thread(out, run->setting, early),
                                stateless_explain_thread(out, run->setting, late)};
    candidate graph = {matrix_shape_for(made.count), made.events, threads, starts, 2};
    record.race = &(race_evidence){&graph,
                                   made.sources,
                                   {starts[0], starts[2] - 1},
                                   calls,
                                   .is_in_run_order = true,
                                   .missed = race->missed,
                                   .is_in_flight = early->item >= FIRST_COPIER};
    return finding_word(out, kernel, &record);
}
