/* Barriers and collectives, once every lane that can come to one has come. */
#include "worker/search/lockstep/order.h"

static bool is_for_sub_groups(const operation *op)
{
    return op->kind == DO_CALL ? !op->callee->has_group_rendezvous
                               : op->step->group == SCOPE_SUB_GROUP;
}

static bool has_whole_sub_groups(const lockstep_machine *self)
{
    const lane_set *active = &self->active;
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    for (uint32_t at = 0, count = 0; active->count < self->size && at < active->count;
         at += count) {
        uint32_t first = active->list[at];
        count = self->size - first < width ? self->size - first : width;
        if (first % width != 0 || count > active->count - at ||
            active->list[at + count - 1] != first + count - 1)
            return false;
    }
    return true;
}

bool lockstep_is_complete(const lockstep_machine *self, const operation *op)
{
    return is_for_sub_groups(op) && has_whole_sub_groups(self);
}

static bool is_uniform_in_sub_groups(const lockstep_machine *self, uint32_t reg)
{
    const int64_t *values = lockstep_read(self, reg);
    const uint16_t *list = self->active.list;
    const uint16_t *sub_group_of = self->layout.sub_group_of;
    for (uint32_t at = 1; at < self->active.count; at++)
        if (values[list[at]] != values[list[at - 1]] &&
            sub_group_of[list[at]] == sub_group_of[list[at - 1]])
            return false;
    return true;
}

bool lockstep_in_step(const lockstep_machine *self, const operation *op)
{
    const machine_plan *plan = self->setting->plan;
    for (uint32_t at = op->counter; at != NO_INDEX; at = plan->outer_counters.items[at])
        if (!lockstep_is_uniform(self, self->first_counter + at) &&
            !(is_for_sub_groups(op) && is_uniform_in_sub_groups(self, self->first_counter + at)))
            return false;
    return true;
}

static void shuffle(const lockstep_machine *self, collective_rows rows, uint32_t first,
                    uint32_t count)
{
    for (uint32_t lane = first; lane < first + count; lane++) {
        if (!lane_mask_has(&self->active.mask, lane))
            continue;
        uint64_t id = (uint64_t)rows.ids[lane];
        uint64_t source = id < count ? first + id : lane;
        bool takes_part = lane_mask_has(&self->active.mask, source);
        rows.out_taint[lane] =
            (takes_part ? rows.taint[source] : LANE_UNWRITTEN) | rows.id_taint[lane];
        rows.out[lane] = takes_part ? rows.values[source] : 0;
    }
}

static int64_t combined(const instruction *step, int64_t total, int64_t value)
{
    if (step->update == OP_ADD && step->type == TYPE_I32)
        return (int32_t)((uint32_t)total + (uint32_t)value);
    if (step->update == OP_ADD && step->type == TYPE_F32)
        return (int32_t)single_bits(single((uint64_t)total) + single((uint64_t)value));
    program_compute(step->update, step->type, total, value, &total);
    return total;
}

static void combine(const operation *op, collective_rows rows, uint32_t first, uint32_t count)
{
    int64_t total = machine_identity(op->step->update, op->step->type);
    uint8_t total_taint = 0;
    bool is_inclusive = op->immediate == COLLECTIVE_INCLUSIVE_SCAN;
    for (uint32_t lane = first; lane < first + count; lane++) {
        int64_t before = total;
        uint8_t taint_before = total_taint;
        total = lane == first ? rows.values[lane] : combined(op->step, total, rows.values[lane]);
        total_taint |= rows.taint[lane];
        rows.out[lane] = is_inclusive ? total : before;
        rows.out_taint[lane] = is_inclusive ? total_taint : taint_before;
    }
    for (uint32_t i = 0; op->immediate == COLLECTIVE_REDUCE && i < count; i++) {
        rows.out[first + i] = total;
        rows.out_taint[first + i] = total_taint;
    }
}

collective_rows lockstep_collective_rows(lockstep_machine *self, const operation *op)
{
    uint32_t ids = op->immediate >= COLLECTIVE_SHUFFLE ? op->b : self->first_spare;
    lockstep_move(self, self->first_spare, op->a);
    collective_rows rows = {lockstep_read(self, self->first_spare), lockstep_read(self, ids),
                            lockstep_taint(self, self->first_spare), lockstep_taint(self, ids)};
    rows.out = lockstep_overwrite(self, op->result);
    rows.out_taint = lockstep_taint(self, op->result);
    return rows;
}

static void run_collective(lockstep_machine *self, const operation *op)
{
    uint32_t width = op->step->group == SCOPE_SUB_GROUP
                         ? self->setting->plan->kernel->sizes.sub_group
                         : self->size;
    bool is_shuffle = op->immediate >= COLLECTIVE_SHUFFLE;
    collective_rows rows = lockstep_collective_rows(self, op);
    for (uint32_t first = 0; first < self->size; first += width) {
        uint32_t count = self->size - first < width ? self->size - first : width;
        if (is_shuffle)
            shuffle(self, rows, first, count);
        else if (lane_mask_has(&self->active.mask, first))
            combine(op, rows, first, count);
    }
    self->is_tainted[op->result] = true;
}

void lockstep_pass_sub_group_barrier(lockstep_machine *self, const lane_mask *lanes, bool is_local)
{
    self->global_stamp += !is_local;
    if (is_local)
        history_note_sub_group_barrier(self, lanes);
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    for (uint32_t lane = 0, index = 0; lane < self->size; lane += width, index++)
        self->sub_epochs[is_local][index] += lane_mask_has(lanes, lane);
    if (self->setting->has_teams)
        teams_note_full_barrier(self, lanes, is_local);
}

void lockstep_pass_group_barrier(lockstep_machine *self, bool is_local)
{
    self->global_stamp += !is_local;
    self->converged.uses[is_local] = 0;
    self->epochs[is_local] = self->epochs[is_local] % SHADOW_LAST_EPOCH + 1;
    if (is_local)
        history_start_epoch(self, false);
}

static void pass_barrier(lockstep_machine *self, const instruction *step, bool is_local)
{
    if (step->group == SCOPE_SUB_GROUP)
        lockstep_pass_sub_group_barrier(self, &self->active.mask, is_local);
    else
        lockstep_pass_group_barrier(self, is_local);
}

bool lockstep_rendezvous(lockstep_machine *self, const operation *op)
{
    bool is_shuffle = op->kind == DO_GROUP && op->immediate == COLLECTIVE_SHUFFLE;
    if (is_for_sub_groups(op) ? !is_shuffle && !has_whole_sub_groups(self)
                              : self->active.count != self->size)
        return false;
    assert(is_for_sub_groups(op) || self->waiting_count == 0);
    lockstep_note_site(self, op->step);
    if (self->order && !order_rendezvous(self, op))
        return false;
    if (op->kind == DO_GROUP) {
        run_collective(self, op);
        return true;
    }
    if (op->step->regions & REGION_GLOBAL)
        pass_barrier(self, op->step, false);
    if (op->step->regions & REGION_LOCAL)
        pass_barrier(self, op->step, true);
    return true;
}
