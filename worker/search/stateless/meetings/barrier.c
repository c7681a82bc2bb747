/* What a barrier orders.
 *
 * As a rule it starts an epoch, which stands for all that the items of a group or a sub-group have
 * done. That would claim too much if an item is left out that may still move, or that has made an
 * access since the last epoch began. Those that do take part then pass vector clocks instead. */
#include "worker/search/stateless/graph.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

/* A graph this large is never checked against the model, so it need not list its barriers. */
enum { MAX_LISTED_EVENTS = 4096 };

static void list_barrier(run_state *run, run_thread *self, const trace *barrier)
{
    run->now.lacks_barriers |= run->now.events.count > MAX_LISTED_EVENTS;
    graph_event *each = run->now.lacks_barriers ? NULL : graph_add_event(run, self, barrier);
    if (each)
        each->rendezvous = run->now.rendezvous_count;
}

/* A barrier is also a fence, which matters only if its scope is wider than the items that meet. */
static bool acts_as_fence(const run_state *run, const instruction *step)
{
    return !run->setting->kernel || step->scope > step->group;
}

void barrier_enter(run_state *run, run_thread *self, const vector_clock **shared)
{
    const instruction *step = self->request->step;
    if (acts_as_fence(run, step)) {
        self->tick++;
        trace barrier = run_trace(run, self, EVENT_BARRIER);
        happens_before_acquire(run, self, &barrier, self->knows.heard, NULL);
    }
    clock_entry own = {clock_key(CLOCK_ITEM, self->group->id, self->item), self->tick};
    for (int region = 0; region < REGION_COUNT; region++) {
        if (!(step->regions >> region & 1))
            continue;
        if (self->knows.clocks[region])
            run_allocated(
                run, clock_join(&shared[region], self->knows.clocks[region], run->now.view_mem));
        /* Some of a litmus test's threads may skip a barrier, so it uses clocks and not epochs. */
        if (!run->setting->kernel)
            run_allocated(run, clock_raise(&shared[region], &own, 1, run->mem));
    }
}

void barrier_leave(run_state *run, run_thread *self, const vector_clock *const *shared)
{
    const instruction *step = self->request->step;
    for (int region = 0; region < REGION_COUNT; region++)
        if (step->regions >> region & 1)
            self->knows.clocks[region] = shared[region];
    bool is_exhibited = run->setting->kernel && run->setting->kernel->exhibited;
    self->tick += is_exhibited; /* which puts it after the item's plain accesses in a witness */
    if (acts_as_fence(run, step) || run->setting->needs_consistency || is_exhibited) {
        trace barrier = run_trace(run, self, EVENT_BARRIER);
        list_barrier(run, self, &barrier);
        if (acts_as_fence(run, step))
            self->knows.fenced =
                happens_before_release(run, self, &barrier, self->knows.fenced, NULL);
    }
    if ((step->regions | step->narrowed) & REGION_IMAGE)
        self->image_fence_tick = self->tick;
    self->barriers++;
    self->last_barrier = step;
    self->met_at = run->now.rendezvous_count;
    self->met_mask = step->meeting == MEETING_MASKED ? self->request->mask : UINT64_MAX;
}

typedef struct {
    group_state *group;
    participants all;
    machine *const *present;
} passage;

/* The item at this place among `all`, or NULL if it takes no part. */
static run_thread *member(const passage *self, uint32_t index)
{
    return self->present && !self->present[index] ? NULL
                                                  : &self->group->threads[self->all.first + index];
}

static bool is_for_sub_group(const passage *self)
{
    return self->all.place != &self->group->whole;
}

static bool may_start_epoch(const passage *self)
{
    for (uint32_t i = 0; self->present && i < self->all.count; i++) {
        const run_thread *each = &self->group->threads[self->all.first + i];
        if (!self->present[i] && (each->state != THREAD_FINISHED ||
                                  each->tick != each->epoch_ticks[is_for_sub_group(self)]))
            return false;
    }
    return true;
}

/* The members' own accesses, and the epochs of their sub-groups, by rising key. */
static size_t list_entries(const passage *self, int region)
{
    group_state *group = self->group;
    size_t count = 0;
    for (uint32_t i = 0; i < self->all.count; i++) {
        const run_thread *each = member(self, i);
        if (each && each->tick > each->epoch_ticks[is_for_sub_group(self)])
            group->entries[count++] =
                (clock_entry){clock_key(CLOCK_ITEM, group->id, each->item), each->tick};
    }
    uint32_t last = NO_INDEX;
    for (uint32_t i = 0; !is_for_sub_group(self) && i < self->all.count; i++) {
        const run_thread *each = member(self, i);
        if (!each || each->sub_group == last)
            continue;
        last = each->sub_group;
        group->entries[count++] = (clock_entry){clock_key(CLOCK_SUB_GROUP, group->id, last),
                                                group->sub_groups[last].epochs[region]};
    }
    return count;
}

static void add_members(run_state *run, const passage *self, int region, const vector_clock **clock)
{
    self->group->has_item_clocks = true;
    run_allocated(run, clock_raise(clock, self->group->entries, list_entries(self, region),
                                   run->now.view_mem));
    run->fuel_used += *clock ? (*clock)->count : 0;
}

static void start_epoch(run_state *run, const passage *self, int region, const vector_clock **clock)
{
    group_state *group = self->group;
    self->all.place->epochs[region]++;
    /* The group's new epoch covers these entries, which each later mask would have to copy. */
    if (group->has_item_clocks && !is_for_sub_group(self))
        run_allocated(run,
                      clock_drop(clock, clock_key(CLOCK_ITEM, group->id, 0),
                                 clock_key(CLOCK_ITEM, group->id, group->size), run->now.view_mem));
    if (self->all.count == group->size)
        group->shared[region] = *clock;
}

static void pool_fences(run_state *run, const passage *self)
{
    run_thread **members = ARENA_NEW(run->now.view_mem, run_thread *, self->all.count);
    size_t count = 0;
    for (uint32_t i = 0; members && i < self->all.count; i++)
        if (member(self, i))
            members[count++] = member(self, i);
    if (run_allocated(run, members != NULL) && count > 1)
        happens_before_pool(run, members, count);
}

void barrier_pass(run_state *run, group_state *group, participants all, machine *const *present)
{
    assert(group->threads);
    passage self = {group, all, present};
    const vector_clock *shared[REGION_COUNT] = {NULL};
    uint8_t regions = 0;
    bool has_messages = false;
    for (uint32_t i = 0; i < all.count; i++) {
        run_thread *each = member(&self, i);
        if (!each)
            continue;
        regions = each->request->step->regions;
        barrier_enter(run, each, shared);
        has_messages |= each->knows.fenced || each->knows.heard;
    }
    if (has_messages && regions && run->setting->ptx && run->now.has_seq_cst_fence)
        pool_fences(run, &self);
    bool starts_epoch = may_start_epoch(&self);
    for (int region = 0; region < REGION_COUNT; region++)
        if (regions >> region & 1)
            (starts_epoch ? start_epoch : add_members)(run, &self, region, &shared[region]);
    run->now.rendezvous_count++;
    all.place->barriers_passed++;
    for (uint32_t i = 0; i < all.count; i++) {
        run_thread *each = member(&self, i);
        if (!each)
            continue;
        barrier_leave(run, each, shared);
        for (int width = is_for_sub_group(&self); starts_epoch && width < 2; width++)
            each->epoch_ticks[width] = each->tick;
    }
}
