/* Notices a stall, and makes a finding of one that fills the slots.
 *
 * To name the group that is awaited, the run then goes on as if there were more slots, until an
 * item leaves its loop. That part is sampled, so it adds no choices, and it gives no findings. */
#include "worker/search/resident/watch.h"

#include "worker/search/stateless/graph.h"

enum { FUEL_TO_FOLLOW = 400000000 };

static bool is_paused(const run_thread *item)
{
    return item->state == THREAD_PARKED || item->state == THREAD_WAITING;
}

bool stalls_observe(resident_watch *self, run_state *run)
{
    const run_thread *waiter = NULL;
    run->fuel_used += self->now.paused.count;
    for (size_t i = 0; i < self->now.paused.count; i++) {
        const run_thread *item = self->now.paused.items[i].thread;
        if (is_paused(item) && !spinloop_is_deadlocked(item))
            return false;
        waiter = is_paused(item) && !waiter ? item : waiter;
    }
    uint32_t count = (uint32_t)run->now.groups.count;
    /* With no waiter, a group that is still there has diverged, unless it is at a shuffle. */
    if (count == 0 || (!waiter && run->now.shuffling > 0) || run->now.has_loose_race ||
        !product_passes_filter(run))
        return false;
    if (!waiter)
        return true;
    if (count > self->most_stalled_in_any)
        self->most_stalled_in_any = count;
    if (count > self->most_stalled && count == self->now.peak) {
        self->most_stalled = count;
        self->stalled_at = waiter->request->step;
    }
    if (self->rules.enough && self->most_stalled >= self->rules.enough)
        run_stop(run, RUN_OUT_OF_STEPS);
    return true;
}

static bool is_reported(const resident_watch *self, const trace *read)
{
    for (size_t i = 0; i < self->stalls.count; i++) {
        const sighting_identity *known = &self->stalls.items[i].identity;
        const uint32_t *at = known->positions[0];
        if (known->object == read->object &&
            (!read->step || (at[0] == read->step->file && at[1] == read->step->line &&
                             at[2] == read->step->column)))
            return true;
    }
    return false;
}

void stalls_forget_cleared(resident_watch *self, const run_accumulator *reported)
{
    if (self->clearings != reported->clearings)
        self->stalls.count = 0;
    self->clearings = reported->clearings;
}

/* Returns whether some item waits at a place that has not been reported. */
static bool remember_waits(resident_watch *self, const run_state *run)
{
    stalls_forget_cleared(self, self->rules.reported);
    bool is_new = false;
    for (size_t i = 0; i < self->now.paused.count; i++) {
        paused_item *each = &self->now.paused.items[i];
        if (!is_paused(each->thread))
            continue;
        *each = (paused_item){each->thread, spinloop_trace_wait(run, each->thread),
                              each->thread->effects, true};
        is_new |= !is_reported(self, &each->read);
    }
    return is_new;
}

static residency_record list_residents(const run_state *run, bool *is_resident)
{
    residency_record record = {.slots = (uint32_t)run->now.groups.count,
                               .group_count = run->unit.group_count,
                               .awaited = NO_INDEX};
    for (size_t g = 0; g < run->now.groups.count; g++)
        is_resident[run->now.groups.items[g]->id] = true;
    record.are_consecutive = true;
    for (uint32_t group = 0, seen = 0; seen < record.slots; group++) {
        if (!is_resident[group])
            continue;
        if (seen < RESIDENTS_NAMED)
            record.residents[seen] = group;
        record.are_consecutive &= group == record.residents[0] + seen++;
    }
    return record;
}

void stalls_report(resident_watch *self, run_state *run)
{
    if (run->now.commuted_after_fence && run->now.location_count > 0)
        shadow_order_all_updates(run);
    if (run->now.status != RUN_GOING)
        return;
    bool diverges = false;
    for (size_t g = 0; run->now.shuffling == 0 && g < run->now.groups.count; g++)
        diverges |= rendezvous_find_divergence(run, run->now.groups.items[g]);
    run_accumulator_add_run(self->rules.reported, run);
    uint32_t count = run->unit.group_count;
    bool *is_resident = ARENA_NEW(run->mem, bool, count);
    self->now.was_started = arena_copy(run->mem, self->now.has_started, count, sizeof(bool));
    if (!run_allocated(run, is_resident && self->now.was_started) || diverges ||
        !remember_waits(self, run)) {
        run_stop(run, RUN_DEAD_END);
        return;
    }
    self->now.stall = (reported_stall){.record = list_residents(run, is_resident),
                                       .has_shuffle = run->now.shuffling > 0};
    self->now.is_following = true;
    self->now.next_in_order = 0;
    self->now.events_at_stall = run->now.events.count;
    self->now.was_sampling = run->is_sampling;
    run->is_sampling = true;
    uint64_t used = run->fuel_used - run->unit.fuel_at_start;
    if (run->unit.most_fuel < used + FUEL_TO_FOLLOW)
        run->unit.most_fuel = used + FUEL_TO_FOLLOW;
}

static bool has_left_loop(const paused_item *was)
{
    const run_thread *item = was->thread;
    if (item->effects != was->effects || item->state == THREAD_FINISHED ||
        item->state == THREAD_AT_RENDEZVOUS)
        return true;
    return is_paused(item) && was->read.object != NO_INDEX && item->request->stop != WANTS_JOIN &&
           (item->request->step != was->read.step || item->request->offset != was->read.offset);
}

/* The group whose write ended the wait, or NO_INDEX. An update that puts back what it read only
 * passes that write on. */
static uint32_t find_awaited(const resident_watch *self, const paused_item *was)
{
    uint32_t awaited = NO_INDEX;
    for (const graph_event *read = was->thread->last_event;
         read && read->index >= self->now.events_at_stall; read = read->previous) {
        const graph_event *write = read->source;
        while (write && write->what.in_update &&
               write->previous->source->value.bits == write->value.bits)
            write = write->previous->source;
        if (!write || write->index == NO_INDEX || self->now.was_started[write->what.group])
            continue;
        awaited = write->what.group;
        if (read->what.step == was->read.step && read->what.offset == was->read.offset)
            break;
    }
    return awaited;
}

void stalls_note_turn(resident_watch *self, run_state *run, const run_thread *item)
{
    index_map *numbers = &self->now.paused_numbers;
    if (is_paused(item)) {
        uint32_t index = index_map_add(numbers, run->mem, &item, sizeof item);
        if (run_allocated(run, index != NO_INDEX) && index == self->now.paused.count)
            run_allocated(run, LIST_ADD(run->mem, self->now.paused, (paused_item){item}));
    }
    if (!self->now.is_following || run->now.status != RUN_GOING ||
        !self->now.was_started[item->group->id])
        return;
    uint32_t index = index_map_find(numbers, &item, sizeof item);
    const paused_item *was = index == NO_INDEX ? NULL : &self->now.paused.items[index];
    if (!was || !was->is_stalled || !has_left_loop(was))
        return;
    self->now.released = was;
    self->now.stall.record.awaited = find_awaited(self, was);
    run_stop(run, RUN_DEAD_END);
}

static void add_deadlock(resident_watch *self, run_state *run, const paused_item *waiter)
{
    const trace *read = &waiter->read;
    run->now.events.count = self->now.events_at_stall;
    if (self->now.stall.is_endless && run->setting->kernel->lanes_converge)
        convergence_sight_deadlock(run, waiter->thread, read);
    else
        run_sight(run, FINDING_DEADLOCK, read->object, read, NULL);
    if (run->now.sightings.count == 0)
        return;
    self->now.stall.identity = run->now.sightings.items[0].identity;
    run_accumulator_add_run(self->rules.reported, run);
    run_allocated(run, LIST_ADD(self->mem, self->stalls, self->now.stall));
    run->now.sightings.count = 0;
}

void stalls_end_following(resident_watch *self, run_state *run)
{
    run->is_sampling = self->now.was_sampling;
    run->now.sightings.count = 0;
    run->now.sighting_numbers = (index_map){0};
    run->now.phases = NULL;
    run_status status = run->now.status;
    /* The search starts again with what it has learnt, and then meets the stall again. */
    if (status == RUN_NEEDS_ORDER || status == RUN_WRONG_FACTS)
        return;
    if (run->unit.joined.count > run->unit.joined_in_force && status < RUN_OUT_OF_STEPS) {
        run->now.status = RUN_DEAD_END;
        return;
    }
    self->now.stall.is_endless = status == RUN_STUCK && !run->now.has_loose_race;
    /* An error in the part that was followed is one that the device cannot reach. */
    bool is_limit =
        status == RUN_OUT_OF_STEPS || (status == RUN_FAILED && run->err.code == ERROR_TIMEOUT);
    run->now.status = RUN_DEAD_END;
    const paused_item *shown = self->now.released;
    if (shown && !is_reported(self, &shown->read))
        add_deadlock(self, run, shown);
    for (size_t i = 0; !shown && i < self->now.paused.count; i++) {
        const paused_item *each = &self->now.paused.items[i];
        if (each->is_stalled && !is_reported(self, &each->read))
            add_deadlock(self, run, each);
    }
    if (is_limit)
        run_stop(run, status);
}
