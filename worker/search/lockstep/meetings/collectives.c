/* Gives the lanes of each listed meeting their results. */
#include "worker/search/lockstep/parts.h"

/* Each row starts at the first lane of a meeting's warp. */
static collective_rows rows_from(collective_rows rows, uint32_t first)
{
    return (collective_rows){rows.values + first,   rows.ids + first, rows.taint + first,
                             rows.id_taint + first, rows.out + first, rows.out_taint + first};
}

/* These return the union of the results' taints. */
static uint8_t shuffle(collective_rows rows, uint64_t lanes)
{
    uint8_t any = 0;
    EACH_LANE_OF (lane, lanes) {
        uint64_t id = (uint64_t)rows.ids[lane];
        bool takes_part = id < MOST_WARP_LANES && lanes >> id & 1;
        any |= rows.out_taint[lane] =
            (takes_part ? rows.taint[id] : LANE_UNWRITTEN) | rows.id_taint[lane];
        rows.out[lane] = takes_part ? rows.values[id] : 0;
    }
    return any;
}

static uint64_t lanes_with(collective_rows rows, uint64_t lanes, int64_t value)
{
    uint64_t found = 0;
    EACH_LANE_OF (lane, lanes)
        found |= (uint64_t)(rows.values[lane] == value) << lane;
    return found;
}

static void give(collective_rows rows, uint64_t lanes, int64_t value, uint8_t taint)
{
    EACH_LANE_OF (lane, lanes) {
        rows.out[lane] = value;
        rows.out_taint[lane] = taint;
    }
}

static uint8_t combine(const instruction *step, collective_rows rows, uint64_t lanes)
{
    uint8_t taint = 0;
    EACH_LANE_OF (lane, lanes)
        taint |= rows.taint[lane];
    if (step->immediate == COLLECTIVE_BALLOT) {
        give(rows, lanes, (int64_t)(lanes ^ lanes_with(rows, lanes, 0)), taint);
    } else if (step->immediate == COLLECTIVE_MATCH) {
        for (uint64_t rest = lanes, equal = 0; rest; rest ^= equal) {
            equal = lanes_with(rows, rest, rows.values[__builtin_ctzll(rest)]);
            give(rows, equal, (int64_t)equal, taint);
        }
    } else {
        int64_t total = rows.values[__builtin_ctzll(lanes)];
        EACH_LANE_OF (lane, lanes & (lanes - 1))
            program_compute(step->update, step->type, total, rows.values[lane], &total);
        give(rows, lanes, total, taint);
    }
    return taint;
}

static uint8_t vote_in_block(const lockstep_machine *self, const instruction *step,
                             collective_rows rows)
{
    int64_t total = machine_identity(step->update, step->type);
    uint8_t taint = 0;
    EACH_LANE(self, {
        program_compute(step->update, step->type, total, rows.values[lane], &total);
        taint |= rows.taint[lane];
    });
    EACH_LANE(self, {
        rows.out[lane] = total;
        rows.out_taint[lane] = taint;
    });
    return taint;
}

static bool are_all_full(const lockstep_machine *self)
{
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    return self->live.meeting_count * width == self->active.count;
}

VECTORISED static void permute(lockstep_machine *self, const int32_t *restrict values,
                               const int32_t *restrict ids)
{
    int32_t *restrict out = self->scratch;
    size_t in_warp = self->setting->plan->kernel->sizes.sub_group - 1;
    EACH_LANE(self, out[lane] = values[(lane & ~in_warp) + (uint32_t)ids[lane]]);
}

/* The usual shuffle, in which whole warps exchange values that are all written. */
static bool shuffle_rows(lockstep_machine *self, const operation *op)
{
    bool is_unobserved = lockstep_is_unobserved(self, op->step);
    uint8_t taint = lockstep_any_taint(self, op->a) | lockstep_any_taint(self, op->b);
    if (!are_all_full(self) ||
        (is_unobserved ? taint & ~LANE_OPEN : taint || op->size > sizeof(int32_t)))
        return false;
    const int32_t *ids = lockstep_narrow(self, op->b);
    if (lockstep_bounds_of(self, ids).bits >= self->setting->plan->kernel->sizes.sub_group)
        return false;
    if (!is_unobserved) {
        permute(self, lockstep_narrow(self, op->a), ids);
        lockstep_give_scratch(self, op->result, 0);
    }
    lockstep_set_taint(self, op->result, taint);
    return true;
}

/* Other inputs might name a lane that takes no part. */
static void note_open_sources(lockstep_machine *self, const operation *op)
{
    if (!self->open_address.step && !are_all_full(self) &&
        lockstep_any_taint(self, op->b) & LANE_OPEN)
        self->open_address = (lockstep_sighting){op->step, self->group};
}

void meetings_collect(lockstep_machine *self, const operation *op)
{
    bool is_shuffle = op->immediate == COLLECTIVE_SHUFFLE;
    bool is_of_block = op->step->group != SCOPE_SUB_GROUP;
    if (is_shuffle && shuffle_rows(self, op))
        return;
    if (is_shuffle)
        note_open_sources(self, op);
    collective_rows rows = lockstep_collective_rows(self, op);
    uint8_t any = is_of_block ? vote_in_block(self, op->step, rows) : 0;
    for (uint32_t i = 0; !is_of_block && i < self->live.meeting_count; i++) {
        warp_meeting each = self->live.meetings[i];
        any |= is_shuffle ? shuffle(rows_from(rows, each.first), each.lanes)
                          : combine(op->step, rows_from(rows, each.first), each.lanes);
    }
    bool *is_tainted = &self->is_tainted[op->result];
    *is_tainted = any || (*is_tainted && self->active.count < self->size);
}
