/* PTX's numbered barriers. They count warps: the lanes of one wait for each other first, and it
 * then counts in full, however many of its lanes have exited. */
#include "worker/search/stateless/meetings/synchronize.h"

static uint32_t warp_count(const run_state *run, const group_state *group)
{
    return (group->size + run->setting->sub_group_size - 1) / run->setting->sub_group_size;
}

static uint64_t live_lanes(const run_state *run, const group_state *group, uint32_t warp)
{
    uint32_t size = run->setting->sub_group_size, rest = group->size - warp * size;
    uint64_t live = 0;
    for (uint32_t lane = 0; lane < size && lane < rest; lane++)
        live |= (uint64_t)(group->threads[warp * size + lane].state != THREAD_FINISHED) << lane;
    return live;
}

static named_barrier *find(run_state *run, group_state *group, size_t name)
{
    sync_space *space = sync_space_of(run, group);
    if (!space || space->named[name])
        return space ? space->named[name] : NULL;
    named_barrier made = {.barrier.mem = group->mem,
                          .lanes = ARENA_NEW(group->mem, uint64_t, warp_count(run, group)),
                          .last_came = ARENA_NEW(group->mem, uint64_t, warp_count(run, group))};
    if (made.lanes && made.last_came)
        space->named[name] = arena_copy(group->mem, &made, 1, sizeof made);
    run_allocated(run, space->named[name] != NULL);
    return space->named[name];
}

static bool is_full(const run_state *run, const group_state *group, const named_barrier *named)
{
    if (named->expected)
        return (int64_t)named->warp_count * run->setting->sub_group_size == named->expected;
    for (uint32_t warp = 0; warp < warp_count(run, group); warp++)
        if (named->last_came[warp] != named->barrier.number + 1 && live_lanes(run, group, warp))
            return false;
    return named->warp_count > 0;
}

static void open_if_full(run_state *run, const group_state *group, named_barrier *named)
{
    if (!is_full(run, group, named))
        return;
    named->warp_count = 0;
    phases_complete(run, &named->barrier);
    const sync_phase *passed = sync_last_phase(&named->barrier);
    for (size_t i = 0; i < passed->waiting.count; i++) {
        phases_acquire(run, &named->barrier, passed->waiting.items[i]);
        sync_wake(run, passed->waiting.items[i], 0);
    }
}

/* False if the warp must not come now. One that nothing puts after the last phase could have come
 * during it: that is undefined if it had come already, and otherwise another execution. */
static bool may_come(run_state *run, named_barrier *named, run_thread *first)
{
    uint64_t last_came = named->last_came[first->sub_group], number = named->barrier.number;
    if (named->warp_count > 0 && named->expected != sync_operand(first, 1))
        return sync_fail(run, first, BARRIER_COUNTS_DIFFER);
    if (last_came == number + 1)
        return sync_fail(run, first, BARRIER_REACHED_TWICE);
    if (phases_follows_last(run, &named->barrier, first))
        return true;
    if (last_came == number && run->now.location_count == 0 && !run->order)
        return sync_fail(run, first, BARRIER_REACHED_TWICE);
    run_leave_gap(run, GAP_BARRIER_ORDER, first->request->step);
    return true;
}

static void count_warp(run_state *run, group_state *group, named_barrier *named, uint32_t warp)
{
    uint64_t lanes = named->lanes[warp];
    if (!lanes || lanes != live_lanes(run, group, warp))
        return;
    run_thread *threads = group->threads + (size_t)warp * run->setting->sub_group_size;
    run_thread *first = &threads[__builtin_ctzll(lanes)];
    if (first->state == THREAD_STOPPED || !may_come(run, named, first))
        return;
    named->lanes[warp] = 0;
    named->expected = sync_operand(first, 1);
    named->last_came[warp] = named->barrier.number + 1;
    named->warp_count++;
    for (; lanes; lanes &= lanes - 1) {
        run_thread *each = &threads[__builtin_ctzll(lanes)];
        trace at = sync_trace(run, each);
        phases_release(run, &named->barrier, each, &at);
        if (at.step->immediate == SYNC_NAMED_WAIT)
            phases_add_waiter(run, &named->barrier, each);
        else
            sync_wake(run, each, 0);
    }
}

bool named_barriers_arrive(run_state *run, run_thread *self)
{
    int64_t count = sync_operand(self, 1);
    uint32_t size = run->setting->sub_group_size;
    uint64_t name = (uint64_t)sync_operand(self, 0);
    bool is_of_tile = sync_operand(self, 2);
    if (name >= (is_of_tile ? TILE_BARRIER_NAMES : BARRIER_NAMES))
        return sync_fail(run, self, BARRIER_HAS_NO_SUCH_NAME);
    if (count < 0 || count % size != 0)
        return sync_fail(run, self, BARRIER_COUNTS_PART_OF_WARP);
    named_barrier *named = find(run, self->group, name + (is_of_tile ? BARRIER_NAMES : 0));
    if (!named)
        return false;
    self->state = THREAD_SYNCHRONIZING;
    named->lanes[self->sub_group] |= UINT64_C(1) << self->item % size;
    count_warp(run, self->group, named, self->sub_group);
    open_if_full(run, self->group, named);
    return false;
}

void named_barriers_note_exit(run_state *run, const run_thread *self)
{
    for (size_t name = 0; name < BARRIER_NAMES + TILE_BARRIER_NAMES; name++) {
        named_barrier *named = self->group->sync->named[name];
        if (!named)
            continue;
        count_warp(run, self->group, named, self->sub_group);
        open_if_full(run, self->group, named);
    }
}
