/* The policy's functions: whether a group starts now, and what is noted of each run. */
#include "worker/search/resident/watch.h"

#include "worker/search/stateless/graph.h"

#include <string.h>

static resident_watch *watch_of(const run_state *run)
{
    static_assert(offsetof(resident_watch, policy) == 0, "a watch starts with its policy");
    return (resident_watch *)run->setting->starts;
}

static void begin_run(run_state *run)
{
    resident_watch *self = watch_of(run);
    memset(&self->now, 0, sizeof self->now);
    if (self->rules.order == STARTS_AS_USUAL)
        return;
    self->now.has_started = ARENA_NEW(run->mem, bool, run->unit.group_count);
    run_allocated(run, self->now.has_started != NULL);
}

static void start_until(run_state *run, uint32_t count)
{
    while (run->now.status == RUN_GOING && run->now.groups_started < count)
        groups_start_next(run);
}

/* Each arrival at a barrier wakes all that wait there, so starting the groups one by one would take
 * quadratic time. The last starts alone, since a stall without it shows that all are needed. */
static bool admits_while_following(run_state *run)
{
    uint32_t started = run->now.groups_started;
    uint32_t last = run->unit.group_count - 1;
    uint32_t count = started == last ? last + 1 : started < last / 2 ? 2 * started : last;
    uint64_t resident = run->now.groups.count + count - started;
    if (resident * launch_group_size(&run->setting->kernel->sizes, 0) > WATCH_MOST_ITEMS)
        run_stop(run, RUN_DEAD_END);
    start_until(run, count - 1);
    return run->now.status == RUN_GOING;
}

static bool admits_at_rest(resident_watch *self, run_state *run)
{
    bool has_stalled = stalls_observe(self, run);
    self->may_miss_stalls |= !has_stalled && run->now.shuffling > 0;
    if (self->rules.order == STARTS_AS_USUAL || run->now.status != RUN_GOING)
        return run->now.status == RUN_GOING;
    if (!self->now.is_following && !start_orders_has_next(self, run)) {
        /* A shuffle may yet run without the item whose read is postponed. */
        if (!has_stalled && run->now.shuffling > 0)
            return false;
        if (has_stalled && self->rules.reported && run->now.groups.count == self->rules.slots)
            stalls_report(self, run);
        else
            run_stop(run, RUN_DEAD_END);
    }
    return self->now.is_following ? admits_while_following(run) : run->now.status == RUN_GOING;
}

static bool admits(run_state *run, bool is_wanted, size_t ready)
{
    resident_watch *self = watch_of(run);
    if (run->now.groups_started == run->unit.group_count)
        return false;
    if (run->order) /* a serial run rests before it has retried every wait */
        return is_wanted;
    if (ready == 0)
        return admits_at_rest(self, run);
    if (self->rules.order != STARTS_AS_USUAL)
        return self->rules.fills_slots && run->now.groups_started < self->rules.slots;
    self->may_miss_stalls |= is_wanted && !run->is_sampling;
    return is_wanted;
}

static uint32_t choose_group(run_state *run, uint32_t usual)
{
    resident_watch *self = watch_of(run);
    if (self->now.peak <= self->resident)
        self->now.possible_sightings = run->now.sightings.count;
    if (self->now.peak < run->now.groups.count)
        self->now.peak = (uint32_t)run->now.groups.count;
    return start_orders_next(self, run, usual);
}

static void note_waiter(resident_watch *self, run_state *run, uint32_t group)
{
    if (!self->has_waited)
        self->has_waited = ARENA_NEW(self->mem, bool, run->unit.group_count);
    if (!run_allocated(run, self->has_waited != NULL))
        return;
    self->waiter_count += !self->has_waited[group];
    self->has_waited[group] = true;
}

static void note_wait(run_state *run, const run_thread *item, const graph_event *cycle)
{
    resident_watch *self = watch_of(run);
    for (const graph_event *each = item->last_event; each != cycle; each = each->previous) {
        if (!each->source || each->is_spurious || each->what.regions == REGION_LOCAL)
            continue;
        note_waiter(self, run, item->group->id);
        failed_read read = {each->location, each->what.step, item->group->id};
        if (!self->crosses_at)
            run_allocated(run, LIST_ADD(run->mem, self->now.failed_reads, read));
    }
}

static void note_turn(run_state *run, const run_thread *item)
{
    if (!run->order)
        stalls_note_turn(watch_of(run), run, item);
}

static bool is_written_by_another(const failed_read *read)
{
    for (size_t i = read->location->writes.count - 1; i > 0; i--)
        if (read->location->writes.items[i]->what.group != read->group)
            return true;
    return false;
}

/* A run is a possible schedule only up to the start of one group too many. A filter judges the
 * whole run, so it then leaves nothing. */
static void drop_impossible_sightings(resident_watch *self, run_state *run)
{
    size_t kept = run->setting->asked->filter ? 0 : self->now.possible_sightings;
    if (self->now.peak <= self->resident || run->now.sightings.count <= kept)
        return;
    self->has_excess |= run->now.status <= RUN_ENDLESS;
    run->now.sightings.count = kept;
}

static void end_run(run_state *run)
{
    resident_watch *self = watch_of(run);
    for (size_t i = 0; !self->crosses_at && i < self->now.failed_reads.count; i++)
        if (is_written_by_another(&self->now.failed_reads.items[i]))
            self->crosses_at = self->now.failed_reads.items[i].step;
    if (self->now.is_following)
        stalls_end_following(self, run);
    else if (self->rules.order == STARTS_AS_USUAL)
        drop_impossible_sightings(self, run);
}

void watch_create(resident_watch *self, const explore_setting *setting, arena *mem)
{
    uint32_t stated = setting->kernel->resident;
    *self =
        (resident_watch){{begin_run, admits, choose_group, note_wait, note_turn, end_run},
                         .mem = mem,
                         .resident = stated && stated < setting->group_count ? stated : UINT32_MAX,
                         .are_groups_alike = machine_plan_has_alike_groups(setting->plan)};
}
