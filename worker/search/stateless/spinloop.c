/* Spinloops: loops that only wait for another item.
 *
 * ir/spinloop.h defines a wait. Here one shows when an item comes to a read in the state that it
 * had at an earlier one, with no effect since. A finding needs at most one such turn, so a run has
 * at most one from which an item goes on.
 *
 * A wait with a single read is undone, and the run continues as the one in which that read was
 * postponed. After any other wait the item stops. If nothing that the turn read ever changes, that
 * is a deadlock. Otherwise the turn is stale, and is the one wait that the run may continue
 * from. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

/* A loop that polls and also counts is not a wait. It yields to the other items now and then. */
enum { READS_PER_SLICE = 64, MAX_IDLE_READS = 20000 };

/* Whether the turn that leaves the loop repeats this turn's accesses, so that the run need not go
 * on from this one. A compare-exchange that wrote may only read on leaving. A filter counts only
 * runs that end, and the last turn may acquire the very write that races with this one. */
static bool is_repeated_on_leaving(const run_state *run, const run_thread *self)
{
    const graph_event *first = NULL;
    for (const graph_event *each = self->last_event; each != self->cycle; each = each->previous) {
        if (each->location &&
            (each->what.step != self->request->step ||
             (each->what.in_update && self->request->stop == WANTS_COMPARE_EXCHANGE)))
            return false;
        first = each;
    }
    return first && self->last_plain_tick < first->what.tick && !run->setting->asked->filter;
}

static void grow_stale(run_state *run, run_thread *self)
{
    if (!run->is_sampling && ++run->now.stale_count > 1) {
        run_stop(run, RUN_DEAD_END);
    } else if (!run->is_sampling && !self->joins.next && is_repeated_on_leaving(run, self)) {
        self->is_stale = true;
    } else {
        EACH_IN_COHORT (lane, self) {
            lane->visit_count = 0;
            lane->is_examined = false;
            run_make_ready(run, lane);
        }
    }
}

static bool was_overtaken(const graph_event *read)
{
    const graph_location *location = read->location;
    for (size_t i = location->writes.count - 1; location->writes.items[i] != read->source; i--)
        if (location->writes.items[i]->value.bits != read->source->value.bits)
            return true;
    return read->is_spurious;
}

/* Returns whether the turn is stale already. */
static bool begin_wait(run_state *run, run_thread *self)
{
    self->state = THREAD_WAITING;
    bool is_stale = false;
    for (const graph_event *each = self->last_event; each != self->cycle; each = each->previous) {
        assert(each->what.kind == EVENT_WRITE ? each->what.in_update
                                              : each->what.kind != EVENT_BARRIER);
        if (!each->source)
            continue;
        is_stale |= was_overtaken(each);
        /* The run may stop before it comes to the write that would have set this. */
        if (each->choice != NO_INDEX)
            run->unit.choices.items[each->choice].may_postpone = true;
    }
    return is_stale;
}

void spinloop_wait_together(run_state *run, run_thread *first)
{
    bool is_stale = false;
    EACH_IN_COHORT (lane, first)
        is_stale |= begin_wait(run, lane);
    if (is_stale)
        grow_stale(run, first);
    else
        run_allocated(run, LIST_ADD(run->mem, run->now.waiting, first));
}

static void stay_waiting(run_state *run, run_thread *self, graph_event *cycle)
{
    assert(self->effects == self->effects_at_visits && !self->joins.next);
    self->cycle = cycle;
    spinloop_wait_together(run, self);
}

/* A turn that the item has made with other lanes is no wait of its own. */
void spinloop_forget_visits(run_thread *self)
{
    self->visit_count = self->slices = 0;
    self->failed_on = NULL;
}

/* The turn's read, if all else in it is fences and no other item has run meanwhile. */
static graph_event *only_read(const run_state *run, const run_thread *self,
                              const graph_event *cycle)
{
    size_t index = run->now.events.count;
    for (graph_event *each = self->last_event; each != cycle; each = each->previous) {
        if (each->index != --index)
            return NULL;
        if (each->what.kind != EVENT_FENCE)
            return each->source && each->previous == cycle ? each : NULL;
    }
    return NULL;
}

static void undo_turn(run_state *run, run_thread *self, graph_event *read)
{
    graph_location *location = read->location;
    assert(read->source->readers == read && !read->what.in_update);
    assert(self->effects == self->effects_at_visits);
    read->source->readers = read->next_reader;
    if (location->unpostponed.count > 0 &&
        location->unpostponed.items[location->unpostponed.count - 1] == read)
        location->unpostponed.count--;
    run->now.events.count = read->index;
    self->last_event = read->previous;
    self->knows = self->knew;
    self->is_examined = true;
}

static void end_single_turn(run_state *run, run_thread *self, graph_event *read)
{
    graph_location *location = read->location;
    bool on_last =
        !read->is_spurious && read->source == location->writes.items[location->writes.count - 1];
    run_choice *choice = read->choice == NO_INDEX ? NULL : &run->unit.choices.items[read->choice];
    if (choice && choice->postponed_by == NO_INDEX &&
        (on_last || (choice->may_postpone && self->last_plain_tick < read->what.tick)) &&
        run->now.choices_made >= run->unit.replayed)
        choice->postponed_by = choice->taken;
    if (choice && choice->postponed_by != choice->taken) {
        self->state = THREAD_WAITING;
        self->cycle = read->previous;
        /* The read can race only with a later write, and the run that postpones it shows that
         * race. */
        if (!is_repeated_on_leaving(run, self))
            grow_stale(run, self);
        else
            run_stop(run, RUN_DEAD_END);
        return;
    }
    undo_turn(run, self, read);
    if (on_last)
        self->failed_on = read->source;
    if (choice || on_last)
        graph_park(run, self, location);
    else
        run_make_ready(run, self);
}

static void forget_if_changed(run_thread *self)
{
    if (self->effects_at_visits == self->effects)
        return;
    self->effects_at_visits = self->effects;
    self->visit_count = self->idle_reads = self->slices = 0;
    self->failed_on = NULL;
}

bool spinloop_may_poll(run_state *run, run_thread *self, uint32_t polls)
{
    if (polls % READS_PER_SLICE != 0)
        return true;
    if (polls > MAX_IDLE_READS) {
        run_leave_gap(run, GAP_ENDLESS, self->request->step);
        run_stop(run, RUN_ENDLESS);
    }
    run->now.yields++;
    run_make_ready(run, self);
    return false;
}

static bool keeps_running(run_state *run, run_thread *self)
{
    const graph_event *last = self->last_event;
    bool polls =
        last && last->next_reader && trace_same_item(&last->what, &last->next_reader->what);
    return !polls || spinloop_may_poll(run, self, ++self->idle_reads);
}

bool spinloop_before_read(run_state *run, run_thread *self)
{
    if (!run->setting->kernel || self->is_examined || self->bytes_done > 0)
        return true;
    self->is_examined = true;
    uint64_t state_hash = machine_state_hash(self->vm);
    forget_if_changed(self);
    for (uint32_t i = 0; state_hash && i < self->visit_count && i < VISITS_KEPT; i++) {
        if (self->visits[i].state_hash != state_hash)
            continue;
        run->saw_wait = true;
        if (run_starts(run))
            run_starts(run)->note_wait(run, self, self->visits[i].last_event);
        convergence_note_wait(run, self);
        graph_event *read = only_read(run, self, self->visits[i].last_event);
        if (read)
            end_single_turn(run, self, read);
        else
            stay_waiting(run, self, self->visits[i].last_event);
        return false;
    }
    self->failed_on = NULL;
    if (!state_hash)
        return true;
    if (!self->visits)
        self->visits = ARENA_NEW(run->mem, loop_visit, VISITS_KEPT);
    if (!run_allocated(run, self->visits != NULL))
        return false;
    self->visits[self->visit_count++ % VISITS_KEPT] = (loop_visit){state_hash, self->last_event};
    return keeps_running(run, self);
}

void spinloop_after_write(run_state *run, const graph_event *write)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->now.waiting.count; i++) {
        run_thread *waiter = run->now.waiting.items[i];
        bool is_stale = false;
        EACH_IN_COHORT (lane, waiter)
            for (const graph_event *read = lane->last_event; read != lane->cycle;
                 read = read->previous)
                is_stale |=
                    read->source && read->location == write->location && was_overtaken(read);
        if (is_stale)
            grow_stale(run, waiter);
        else
            run->now.waiting.items[kept++] = waiter;
    }
    run->now.waiting.count = kept;
}

/* For a loop with no read in the graph: Brent's search for a cycle, over the ends of time slices.
 * Returns whether the item may go on. */
bool spinloop_after_slice(run_state *run, run_thread *self)
{
    forget_if_changed(self);
    uint64_t state_hash = machine_state_hash(self->vm);
    if (state_hash && self->slices > 0 && state_hash == self->slice_state_hash &&
        self->cycle == self->last_event) {
        stay_waiting(run, self, self->last_event);
        return false;
    }
    if ((self->slices & (self->slices - 1)) == 0) {
        self->slice_state_hash = state_hash;
        self->cycle = self->last_event;
    }
    self->slices++;
    return true;
}

/* Once no item can run: whether the item waits on the last value of everything that it reads. */
bool spinloop_is_deadlocked(const run_thread *self)
{
    if (self->state == THREAD_WAITING)
        return !self->is_stale;
    if (self->state != THREAD_PARKED || !self->failed_on)
        return false;
    const graph_location *location = self->failed_on->location;
    return location->writes.items[location->writes.count - 1] == self->failed_on;
}

trace spinloop_trace_wait(const run_state *run, const run_thread *self)
{
    const machine_request *request = self->request;
    trace at = run_trace(run, self, EVENT_READ);
    if (request->stop == WANTS_JOIN) {
        const graph_event *read = self->last_event;
        while (read != self->cycle && !read->source)
            read = read->previous;
        return read != self->cycle ? read->what : at;
    }
    if (request->stop != OUT_OF_FUEL) {
        at.object = request->object;
        at.offset = request->offset;
        at.size = (uint8_t)request->size;
    }
    return at;
}
