/* An mbarrier at which all lanes of the group arrive together, and which they all await before they
 * arrive again. Then every schedule gives each arrival and each wait the same phase. */
#include "worker/search/lockstep/meetings/synchronize.h"

static int64_t operand(const lockstep_machine *self, uint32_t reg)
{
    return lockstep_value_at(self, reg, self->active.list[0]);
}

static void set_busy(lockstep_machine *self, int64_t pointer, bool is_busy)
{
    memset(self->sync->is_busy[pointer_object(pointer)] + pointer_offset(pointer), is_busy,
           sizeof pointer);
}

/* The store before it has shown that the pointer is sound, and that no other lane has it. */
static bool initialize(lockstep_machine *self, const operation *op)
{
    lockstep_sync *sync = self->sync;
    const machine_plan *plan = self->setting->plan;
    int64_t pointer = operand(self, op->a);
    if (self->active.count > 1 || operand(self, op->b) != self->size ||
        op->step->scope < SCOPE_WORK_GROUP || pointer_object(pointer) >= plan->object_count ||
        plan->objects[pointer_object(pointer)].space != SPACE_LOCAL)
        return false;
    set_busy(self, pointer, true);
    sync->time++;
    return LIST_ADD(sync->mem, sync->mbarriers,
                    (sync_mbarrier){pointer, .use_time = sync->time, .start_time = sync->time,
                                    .is_awaited = true});
}

static bool invalidate(lockstep_machine *self, sync_mbarrier *barrier)
{
    lockstep_sync *sync = self->sync;
    if (self->active.count > 1 || barrier->use_time > sync->barrier_time)
        return false;
    for (size_t i = 0; i < sync->copies.count; i++)
        if (sync->copies.items[i].mbarrier == barrier->pointer)
            return false;
    set_busy(self, barrier->pointer, false);
    *barrier = sync->mbarriers.items[--sync->mbarriers.count];
    return true;
}

/* Orders all that came before the arrival, and leaves the rest as unordered as it was. */
static bool start_epochs(lockstep_machine *self, uint64_t arrival_time)
{
    lockstep_sync *sync = self->sync;
    if (sync->global_time < arrival_time)
        lockstep_pass_group_barrier(self, false);
    if (arrival_time < sync->ordered_time || arrival_time < sync->unlogged_time)
        return true;
    lockstep_pass_group_barrier(self, true);
    sync->ordered_time = arrival_time;
    size_t kept = 0;
    for (size_t i = 0; i < sync->log.count; i++) {
        if (sync->log.items[i].time < arrival_time)
            continue;
        if (!sync_mark(self, &sync->log.items[i]))
            return false;
        sync->log.items[kept++] = sync->log.items[i];
    }
    sync->log.count = kept;
    return true;
}

static bool await(lockstep_machine *self, const operation *op, sync_mbarrier *barrier)
{
    uint64_t wanted = (uint64_t)operand(self, op->b);
    bool is_last = operand(self, op->c) == PHASE_BY_PARITY ? (wanted ^ barrier->phases) & 1
                                                           : wanted + 1 == barrier->phases;
    if (!is_last || !(op->only_waits || barrier->is_awaited))
        return false;
    bool acquires = !barrier->is_awaited && program_order_acquires(op->step->order);
    barrier->is_awaited = true;
    lockstep_set(self, op->result, true, 0);
    if (acquires)
        lane_copies_end_phase(self, barrier);
    return !acquires || start_epochs(self, barrier->arrival_time);
}

static bool arrive(lockstep_machine *self, const operation *op, sync_mbarrier *barrier)
{
    bool is_copy = op->immediate == SYNC_COPY_ARRIVE;
    if (!barrier->is_awaited || barrier->is_dropped || (!is_copy && operand(self, op->b) != 1) ||
        operand(self, op->c) == ARRIVAL_ELECTS)
        return false;
    if (is_copy)
        lane_copies_bind(self, barrier);
    if (is_copy && operand(self, op->b))
        return true;
    barrier->is_awaited = false;
    barrier->is_dropped = operand(self, op->c) == ARRIVAL_FOR_GOOD;
    /* An arrival that releases nothing leaves its wait nothing to order. */
    barrier->arrival_time = is_copy || op->step->order < ORDER_RELEASE ? 0 : ++self->sync->time;
    lockstep_set(self, op->result, (int64_t)barrier->phases++, 0);
    return true;
}

bool whole_mbarriers_perform(lockstep_machine *self, const operation *op)
{
    lockstep_sync *sync = self->sync;
    if (op->immediate == SYNC_MBARRIER_INIT)
        return initialize(self, op);
    sync_mbarrier *barrier = NULL;
    for (size_t i = 0; i < sync->mbarriers.count; i++)
        if (sync->mbarriers.items[i].pointer == operand(self, op->a))
            barrier = &sync->mbarriers.items[i];
    if (!barrier || barrier->start_time > sync->barrier_time)
        return false;
    if (op->immediate == SYNC_MBARRIER_INVALIDATE)
        return invalidate(self, barrier);
    barrier->use_time = ++sync->time;
    return self->active.count == self->size &&
           (op->immediate == SYNC_MBARRIER_TEST ? await(self, op, barrier)
                                                : arrive(self, op, barrier));
}
