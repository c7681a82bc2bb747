/* Watches every access of a kernel that has copies or mbarriers. */
#include "worker/search/lockstep/meetings/synchronize.h"

#include "worker/search/meeting.h"

enum { MOST_LOGGED = 4096 };

bool lockstep_sync_create(lockstep_machine *self, size_t lanes, arena *mem)
{
    const machine_plan *plan = self->setting->plan;
    lockstep_sync made = {mem, ARENA_NEW(mem, uint8_t *, plan->object_count),
                          ARENA_NEW(mem, uint32_t, lanes)};
    for (size_t i = 0; made.is_busy && i < self->local_objects.count; i++) {
        uint32_t object = self->local_objects.items[i];
        if (!(made.is_busy[object] = ARENA_NEW(mem, uint8_t, plan->objects[object].size + 1)))
            return false;
    }
    return made.is_busy && made.commits && (self->sync = arena_copy(mem, &made, 1, sizeof made));
}

void lockstep_sync_start_group(lockstep_machine *self)
{
    lockstep_sync *sync = self->sync;
    for (size_t i = 0;
         sync->copies.count + sync->mbarriers.count > 0 && i < self->local_objects.count; i++) {
        uint32_t object = self->local_objects.items[i];
        memset(sync->is_busy[object], 0, self->setting->plan->objects[object].size);
    }
    memset(sync->commits, 0, self->size * sizeof *sync->commits);
    sync->copies.count = sync->mbarriers.count = 0;
    lockstep_sync_note_barrier(self);
}

void lockstep_sync_note_barrier(lockstep_machine *self)
{
    lockstep_sync *sync = self->sync;
    sync->read_sources.count = sync->log.count = 0;
    sync->barrier_time = sync->ordered_time = ++sync->time;
}

bool sync_mark(lockstep_machine *self, const logged_access *access)
{
    history_access marked = {access->address.pattern, pointer_offset(access->address.base),
                             access->size, access->writes};
    lane_mask active = self->active.mask;
    self->active.mask = access->lanes;
    lockstep_note_touch(self, true);
    bool is_clean =
        history_note(self, &self->locals[pointer_object(access->address.base)], &marked);
    self->active.mask = active;
    return is_clean;
}

bool sync_log(lockstep_machine *self, logged_access access)
{
    lockstep_sync *sync = self->sync;
    bool is_wanted = false;
    for (size_t i = 0; i < sync->mbarriers.count; i++)
        is_wanted |= !sync->mbarriers.items[i].is_awaited;
    access.time = ++sync->time;
    if (!is_wanted)
        return true;
    if (access.address.pattern && sync->log.count < MOST_LOGGED)
        return LIST_ADD(sync->mem, sync->log, access);
    sync->unlogged_time = access.time;
    sync->log.count = 0;
    return true;
}

sync_range sync_range_of(const lockstep_machine *self, uint32_t reg, uint64_t size)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    if (lockstep_row(self, reg)) {
        row_bounds bounds = lockstep_active_bounds(self, reg);
        least = (int64_t)((uint64_t)self->registers[reg].value.base + (uint64_t)bounds.least);
        greatest = (int64_t)((uint64_t)self->registers[reg].value.base + (uint64_t)bounds.greatest);
    } else {
        const int64_t *pointers = lockstep_read(self, reg);
        EACH_LANE(self, {
            least = pointers[lane] < least ? pointers[lane] : least;
            greatest = pointers[lane] > greatest ? pointers[lane] : greatest;
        });
    }
    return (sync_range){least, (int64_t)((uint64_t)greatest + size)};
}

VECTORISED static bool has_any(const uint8_t *bytes, size_t count)
{
    uint8_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= bytes[i];
    return any;
}

static bool avoids_busy_bytes(const lockstep_machine *self, uint32_t reg, uint64_t size,
                              sync_range range)
{
    const uint8_t *is_busy = self->sync->is_busy[pointer_object(range.start)];
    if (!has_any(is_busy + pointer_offset(range.start), (size_t)(range.end - range.start)))
        return true;
    uint8_t any = 0;
    EACH_LANE(self, {
        const uint8_t *own = is_busy + pointer_offset(lockstep_value_at(self, reg, lane));
        for (size_t i = 0; i < size; i++)
            any |= own[i];
    });
    return !any;
}

static bool overlap(sync_range a, sync_range b)
{
    return a.start < b.end && b.start < a.end;
}

static bool avoids_sources(const lockstep_sync *sync, sync_range range)
{
    bool hits = false;
    for (size_t i = 0; i < sync->copies.count; i++)
        hits |= overlap(range, sync->copies.items[i].source);
    for (size_t i = 0; i < sync->read_sources.count; i++)
        hits |= overlap(range, sync->read_sources.items[i]);
    return !hits;
}

static bool watch(lockstep_machine *self, const operation *op, uint32_t reg, uint64_t size,
                  bool writes)
{
    const machine_plan *plan = self->setting->plan;
    sync_range range = sync_range_of(self, reg, size);
    uint32_t index = pointer_object(range.start);
    if (index >= plan->object_count || pointer_object(range.end) != index ||
        range.end < range.start)
        return false;
    const plan_object *object = &plan->objects[index];
    if (object->space == SPACE_GLOBAL && self->setting->facts[index].is_written)
        self->sync->global_time = ++self->sync->time;
    if (object->space != SPACE_LOCAL)
        return !writes || avoids_sources(self->sync, range);
    logged_access access = {self->registers[reg].value, 0, (uint8_t)size, writes,
                            self->active.mask};
    if (op->step->order != ORDER_NONE || size > UINT8_MAX ||
        pointer_object(access.address.base) != index)
        access.address.pattern = NULL;
    return pointer_offset(range.start) >= 0 &&
           (uint64_t)pointer_offset(range.end) <= object->size &&
           avoids_busy_bytes(self, reg, size, range) && sync_log(self, access);
}

bool lockstep_sync_access(lockstep_machine *self, const operation *op)
{
    bool copies = op->kind == DO_COPY;
    uint64_t size =
        copies ? (uint64_t)lockstep_value_at(self, op->c, self->active.list[0]) : op->size;
    if ((copies && !watch(self, op, op->b, size, false)) ||
        !watch(self, op, op->a, size, op->kind != DO_LOAD) ||
        !(copies ? lockstep_copy(self, op) : lockstep_access(self, op)))
        return false;
    return !op->step->is_asynchronous || lane_copies_start(self, op);
}

/* Lanes that have exited with accesses to global memory are not ordered by it. */
static bool suspend(lockstep_machine *self, const operation *op)
{
    uint64_t unordered = 0;
    for (size_t w = 0; 64 * w < self->size; w++)
        unordered |= self->live.touched[false].words[w];
    for (size_t i = 0; self->sync && i < self->sync->copies.count; i++)
        unordered |= (uint64_t)self->sync->copies.items[i].source.end;
    self->suspended_at = op;
    return !unordered && self->running->function == self->setting->plan->kernel->kernel->function &&
           self->waiting_count + self->parked_count == 0;
}

static bool takes_uniform(lockstep_machine *self, const operation *op, uint32_t reg)
{
    return lockstep_use(self, reg, op->step, &self->open_address) && lockstep_is_uniform(self, reg);
}

bool lockstep_synchronize(lockstep_machine *self, const operation *op)
{
    lockstep_note_site(self, op->step);
    if (self->order || !takes_uniform(self, op, op->a) || !takes_uniform(self, op, op->b) ||
        !takes_uniform(self, op, op->c))
        return false;
    switch ((sync_kind)op->immediate) {
    case SYNC_GRID:
        return meeting_admits_grid(self->setting->plan->kernel) && suspend(self, op);
    case SYNC_NAMED_ARRIVE:
    case SYNC_NAMED_WAIT:
        return false;
    case SYNC_COPY:
        return !self->setting->has_teams;
    case SYNC_COPY_COMMIT:
        EACH_LANE(self, self->sync->commits[lane]++);
        return true;
    case SYNC_COPY_WAIT:
        return lane_copies_wait(self,
                                (uint32_t)lockstep_value_at(self, op->a, self->active.list[0]));
    default:
        return !self->setting->has_teams && whole_mbarriers_perform(self, op);
    }
}
