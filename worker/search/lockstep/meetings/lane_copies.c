/* cp.async. A copy is made at once, and its bytes are then busy: the search gives up if any lane
 * touches them, or writes their source. A wait writes them in the shadow once more. */
#include "worker/search/lockstep/meetings/synchronize.h"

enum { MOST_COPIES = 1024 };

#define EACH_OF(self, mask, lane)                                                                  \
    for (size_t word_ = 0; 64 * word_ < (self)->size; word_++)                                     \
        for (uint64_t rest_ = (mask).words[word_], lane;                                           \
             rest_ && ((lane) = 64 * word_ + (uint64_t)__builtin_ctzll(rest_), true);              \
             rest_ &= rest_ - 1)

void lane_copies_set_busy(lockstep_machine *self, const logged_access *access, bool is_busy)
{
    uint8_t *bytes = self->sync->is_busy[pointer_object(access->address.base)];
    int64_t start = pointer_offset(access->address.base);
    EACH_OF(self, access->lanes, lane)
    memset(bytes + (start + access->address.pattern->row[lane]), is_busy, access->size);
}

bool lane_copies_start(lockstep_machine *self, const operation *op)
{
    lockstep_sync *sync = self->sync;
    const machine_plan *plan = self->setting->plan;
    size_t first = self->active.list[0];
    uint64_t size =
        op->kind == DO_COPY ? (uint64_t)lockstep_value_at(self, op->c, first) : op->size;
    sync_copy copy = {{self->registers[op->a].value, 0, (uint8_t)size, true, self->active.mask},
                      .commits = sync->commits[first]};
    uint32_t target = pointer_object(copy.store.address.base);
    bool is_even = true;
    EACH_LANE(self, is_even &= sync->commits[lane] == copy.commits);
    if (!is_even || !copy.store.address.pattern || size > UINT8_MAX ||
        target >= plan->object_count || plan->objects[target].space != SPACE_LOCAL ||
        sync->copies.count == MOST_COPIES)
        return false;
    if (op->kind == DO_COPY) {
        sync_range source = sync_range_of(self, op->b, size);
        uint32_t object = pointer_object(source.start);
        if (plan->objects[object].space == SPACE_LOCAL)
            return false;
        if (self->setting->facts[object].is_written)
            copy.source = source;
    }
    lane_copies_set_busy(self, &copy.store, true);
    return LIST_ADD(sync->mem, sync->copies, copy);
}

/* Takes the lanes whose wait covers the copy out of it. Returns whether it has any left. */
static bool take_awaited(lockstep_machine *self, sync_copy *copy, uint32_t pending,
                         logged_access *done)
{
    uint64_t left = 0;
    *done = copy->store;
    done->lanes = (lane_mask){0};
    EACH_LANE(self, done->lanes.words[lane / 64] |=
                    (uint64_t)(self->sync->commits[lane] - copy->commits > pending) << lane % 64);
    for (size_t w = 0; 64 * w < self->size; w++) {
        done->lanes.words[w] &= copy->store.lanes.words[w];
        left |= copy->store.lanes.words[w] ^= done->lanes.words[w];
    }
    return left;
}

bool lane_copies_wait(lockstep_machine *self, uint32_t pending)
{
    static const lane_mask none;
    lockstep_sync *sync = self->sync;
    size_t kept = 0;
    for (size_t i = 0; i < sync->copies.count; i++) {
        sync_copy copy = sync->copies.items[i];
        logged_access done;
        if (take_awaited(self, &copy, pending, &done))
            sync->copies.items[kept++] = copy;
        if (memcmp(&done.lanes, &none, sizeof none) == 0)
            continue;
        lane_copies_set_busy(self, &done, false);
        if (!sync_mark(self, &done) || !sync_log(self, done) ||
            (copy.source.end && !LIST_ADD(sync->mem, sync->read_sources, copy.source)))
            return false;
    }
    sync->copies.count = kept;
    return true;
}

/* A copy that two mbarriers track stays with the first, which can only add conflicts. */
void lane_copies_bind(lockstep_machine *self, const sync_mbarrier *barrier)
{
    for (sync_copy *each = self->sync->copies.items;
         each < self->sync->copies.items + self->sync->copies.count; each++)
        if (!each->mbarrier)
            each->mbarrier = barrier->pointer;
}

void lane_copies_end_phase(lockstep_machine *self, const sync_mbarrier *barrier)
{
    lockstep_sync *sync = self->sync;
    size_t kept = 0;
    for (size_t i = 0; i < sync->copies.count; i++) {
        if (sync->copies.items[i].mbarrier == barrier->pointer)
            lane_copies_set_busy(self, &sync->copies.items[i].store, false);
        else
            sync->copies.items[kept++] = sync->copies.items[i];
    }
    sync->copies.count = kept;
}
