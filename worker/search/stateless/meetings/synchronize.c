/* Serves each kind of OP_SYNCHRONIZE, runs the grid's barrier, and finds who waits for ever. */
#include "worker/search/stateless/meetings/synchronize.h"

#include "worker/search/meeting.h"

sync_space *sync_space_of(run_state *run, group_state *group)
{
    sync_space **space = group ? &group->sync : &run->now.sync;
    if (!*space)
        *space = ARENA_NEW(group ? group->mem : run->mem, sync_space, 1);
    run_allocated(run, *space != NULL);
    return *space;
}

sync_item *sync_item_of(run_state *run, run_thread *self)
{
    if (!self->sync)
        self->sync = ARENA_NEW(self->group->mem, sync_item, 1);
    run_allocated(run, self->sync != NULL);
    return self->sync;
}

trace sync_trace(run_state *run, run_thread *self)
{
    self->tick++;
    return run_trace(run, self, EVENT_BARRIER);
}

bool sync_go_on(run_thread *self, int64_t result)
{
    machine_answer(self->vm, (machine_value){.bits = result}, false);
    self->effects++;
    return true;
}

void sync_wake(run_state *run, run_thread *self, int64_t result)
{
    assert(self->state == THREAD_SYNCHRONIZING);
    sync_go_on(self, result);
    self->request = NULL;
    run_make_ready(run, self);
}

static void report(run_state *run, const run_thread *self, barrier_fault reason)
{
    int64_t kind = self->request->step->immediate;
    bool has_pointer = kind >= SYNC_MBARRIER_INIT;
    item_fault fault =
        fault_of_access(run->setting->code, FAULT_AT_BARRIER,
                        has_pointer ? sync_operand(self, 0) : 0, sizeof(int64_t), false);
    fault.index = reason;
    trace at = run_trace(run, self, EVENT_BARRIER);
    at.object = fault.object;
    at.offset = fault.offset;
    at.size = (uint8_t)fault.size;
    run_sight_fault(run, &fault, &at);
}

/* What follows is undefined, so the item stops as at a trap. */
bool sync_fail(run_state *run, run_thread *self, barrier_fault reason)
{
    report(run, self, reason);
    self->state = THREAD_STOPPED;
    run->now.has_trapped = true;
    return false;
}

/* The items have just passed their group's barrier, so one of each group releases for all. */
static bool arrive_at_grid(run_state *run, run_thread *self)
{
    if (!meeting_admits_grid(run->setting->kernel))
        return sync_fail(run, self, BARRIER_LACKS_ROOM);
    if (!run->setting->together) {
        run_stop(run, RUN_NEEDS_OTHERS);
        return false;
    }
    sync_space *space = sync_space_of(run, NULL);
    if (!space)
        return false;
    sync_barrier *grid = &space->grid;
    grid->mem = run->mem;
    phases_add_waiter(run, grid, self);
    if (++self->group->at_grid < self->group->unfinished)
        return false;
    trace at = sync_trace(run, self);
    phases_release(run, grid, self, &at);
    self->group->at_grid = 0;
    if (sync_open_phase(grid)->arrivals.count < run->unit.group_count)
        return false;
    phases_complete(run, grid);
    const sync_phase *passed = sync_last_phase(grid);
    for (size_t i = 0; i < passed->waiting.count; i++) {
        phases_acquire(run, grid, passed->waiting.items[i]);
        sync_wake(run, passed->waiting.items[i], 0);
    }
    return false;
}

bool synchronize_serve(run_state *run, run_thread *self)
{
    switch ((sync_kind)self->request->step->immediate) {
    case SYNC_GRID:
        return arrive_at_grid(run, self);
    case SYNC_NAMED_ARRIVE:
    case SYNC_NAMED_WAIT:
        return named_barriers_arrive(run, self);
    case SYNC_COPY:
    case SYNC_COPY_COMMIT:
    case SYNC_COPY_WAIT:
        return own_copies_serve(run, self);
    default:
        return mbarriers_serve(run, self);
    }
}

void synchronize_note_exit(run_state *run, const run_thread *self)
{
    if (self->group->sync)
        named_barriers_note_exit(run, self);
}

bool synchronize_may_go_on(const run_thread *self)
{
    return self->state == THREAD_SYNCHRONIZING && self->sync && self->sync->may_give_up;
}

static bool report_waiters(run_state *run, bool at_grid)
{
    bool found = false;
    for (size_t g = 0; g < run->now.groups.count; g++) {
        const group_state *group = run->now.groups.items[g];
        for (const run_thread *self = group->threads; self < group->threads + group->size; self++) {
            if (self->state != THREAD_SYNCHRONIZING)
                continue;
            int64_t kind = self->request->step->immediate;
            if ((kind == SYNC_GRID) != at_grid)
                continue;
            report(run, self,
                   kind == SYNC_GRID            ? BARRIER_LACKS_GROUP
                   : kind == SYNC_MBARRIER_TEST ? BARRIER_PHASE_NEVER_ENDS
                                                : BARRIER_NEVER_OPENS);
            found = true;
        }
    }
    return found;
}

/* A wait at the grid's barrier is no finding of its own if some group is stuck for another reason.
 */
void synchronize_report_stuck(run_state *run)
{
    if (!report_waiters(run, false))
        report_waiters(run, true);
}
