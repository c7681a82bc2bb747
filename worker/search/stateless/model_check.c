/* Checks the graph against the `.cat` model, for the axioms that the search does not build in. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_CHECKED_EVENTS = 1024, FUEL_PER_EVENT = 64 };

static int by_item(const void *left, const void *right)
{
    const graph_event *a = *(graph_event *const *)left;
    const graph_event *b = *(graph_event *const *)right;
    if (a->what.group != b->what.group)
        return a->what.group < b->what.group ? -1 : 1;
    if (a->what.item != b->what.item)
        return a->what.item < b->what.item ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

typedef struct {
    candidate graph;
    event *events;
    program_thread *threads;
    uint32_t *starts;
    uint32_t *numbers; /* for each event of the run, its place in the candidate */
    graph_event **sorted;
    bool *is_ordered; /* for each location, whether its `co` has been filled */
} layout;

static bool create_layout(layout *made, const run_state *run, arena *mem)
{
    size_t count = run->now.events.count;
    matrix_shape shape = matrix_shape_for(count + run->now.location_count);
    word *rf = ARENA_NEW(mem, word, matrix_size(shape));
    word *co = ARENA_NEW(mem, word, matrix_size(shape));
    *made = (layout){.events = ARENA_NEW(mem, event, shape.events),
                     .threads = ARENA_NEW(mem, program_thread, count),
                     .starts = ARENA_NEW(mem, uint32_t, count + 1),
                     .numbers = ARENA_NEW(mem, uint32_t, count),
                     .sorted = arena_copy(mem, run->now.events.items, count, sizeof(graph_event *)),
                     .is_ordered = ARENA_NEW(mem, bool, run->now.location_count)};
    made->graph = (candidate){shape,        made->events,          made->threads,
                              made->starts, .rf.bounds = {rf, rf}, .co.bounds = {co, co}};
    return rf && co && made->events && made->threads && made->starts && made->numbers &&
           made->sorted && made->is_ordered;
}

static void add_events(layout *made, const run_state *run)
{
    uint32_t next = run->now.location_count;
    for (uint32_t location = 0; location < next; location++)
        made->events[location] = (event){NULL, NO_INDEX, location, .kind = EVENT_WRITE};
    qsort(made->sorted, run->now.events.count, sizeof *made->sorted, by_item);
    for (size_t i = 0; i < run->now.events.count; i++, next++) {
        const graph_event *each = made->sorted[i];
        const trace *what = &each->what;
        if (i == 0 || !trace_same_item(what, &made->sorted[i - 1]->what)) {
            made->threads[made->graph.thread_count] = trace_place(run->setting, what);
            made->starts[made->graph.thread_count++] = next;
        }
        made->numbers[each->index] = next;
        made->events[next] =
            (event){.origin = what->step,
                    .thread = made->graph.thread_count - 1,
                    .location = each->location ? each->location->number : each->rendezvous,
                    .kind = what->kind,
                    .order = what->order,
                    .scope = what->scope,
                    .regions = event_regions(what->kind, what->regions),
                    .in_update = what->in_update};
    }
    made->starts[made->graph.thread_count] = next;
    assert(next == made->graph.shape.events);
}

static uint32_t number_of(const layout *made, const graph_event *each)
{
    return each->index == NO_INDEX ? each->location->number : made->numbers[each->index];
}

static void add_relations(layout *made, const graph_event *each)
{
    const candidate *graph = &made->graph;
    const graph_location *location = each->location;
    if (each->source)
        matrix_add(graph->shape, graph->rf.bounds[0], number_of(made, each->source),
                   number_of(made, each));
    if (!location || made->is_ordered[location->number])
        return;
    made->is_ordered[location->number] = true;
    made->events[location->number].regions = event_regions(EVENT_WRITE, each->what.regions);
    for (size_t a = 0; a < location->writes.count; a++)
        for (size_t b = a + 1; b < location->writes.count; b++)
            matrix_add(graph->shape, graph->co.bounds[0],
                       number_of(made, location->writes.items[a]),
                       number_of(made, location->writes.items[b]));
}

static bool reserve_checker(run_state *run, size_t events)
{
    if (events <= run->consistency_capacity)
        return true;
    size_t capacity = WORD_BITS;
    while (capacity < events)
        capacity *= 2;
    run->checker = consistency_create(run->setting->model, capacity, run->lasting);
    run->consistency_capacity = run->checker ? capacity : 0;
    return run->checker != NULL;
}

bool model_check_has_room(const run_state *run, size_t more)
{
    return run->now.events.count + run->now.location_count + more <= MAX_CHECKED_EVENTS &&
           !run->now.lacks_barriers;
}

void model_check_graph(run_state *run)
{
    size_t events = run->now.events.count + run->now.location_count;
    if (run->now.status != RUN_GOING)
        return;
    if (!model_check_has_room(run, 0)) {
        run_leave_gap(run, GAP_SEQ_CST,
                      run->now.events.items[run->now.events.count - 1]->what.step);
        run_stop(run, RUN_INCONSISTENT);
        return;
    }
    layout made;
    arena_reset(run->consistency_mem);
    if (!run_allocated(run, reserve_checker(run, events) &&
                                create_layout(&made, run, run->consistency_mem)))
        return;
    add_events(&made, run);
    for (size_t i = 0; i < run->now.events.count; i++)
        add_relations(&made, run->now.events.items[i]);
    consistency_begin(run->checker, &made.graph, INFINITY);
    if (!consistency_allows(run->checker))
        run_stop(run, RUN_INCONSISTENT);
    assert(!consistency_expired(run->checker)); /* which would read as inconsistent */
    /* A replay skips this check, so its cost must not move the point at which a group starts. */
    uint64_t cost = FUEL_PER_EVENT * matrix_size(made.graph.shape);
    run->fuel_used += cost;
    run->now.fuel_at_last_group += cost;
}

bool model_check_defers(run_state *run)
{
    if (!run->setting->ptx)
        return false;
    if (run->now.location_count == 1) /* then coherence implies the rest */
        return true;
    if (model_check_has_room(run, 0))
        return false;
    run->now.unchecked = run->now.events.items[run->now.events.count - 1]->what.step;
    return true;
}

void model_check_end_run(run_state *run)
{
    bool has_outcome = run->setting->asked->term_count > 0 && run->now.status == RUN_FINISHED;
    if (run->now.unchecked && (run->now.sightings.count > 0 || has_outcome)) {
        run_leave_gap(run, GAP_SEQ_CST, run->now.unchecked);
        run->now.sightings.count = 0;
        run_stop(run, RUN_INCONSISTENT);
    }
}
