/* Barriers and collectives, once every lane that can come to one has come. */
#include "worker/search/lockstep/order.h"

static bool is_active(const lockstep_machine *self, uint64_t lane)
{
    return self->active.mask.words[lane / 64] >> lane % 64 & 1;
}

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
    const int64_t *values = lockstep_values(self, reg);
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

static void shuffle(lockstep_machine *self, const operation *op, uint32_t first, uint32_t count)
{
    const int64_t *values = lockstep_values(self, self->first_spare);
    const uint8_t *taint = lockstep_taint(self, self->first_spare);
    for (uint32_t lane = first; lane < first + count; lane++) {
        if (!is_active(self, lane))
            continue;
        uint64_t id = (uint64_t)lockstep_values(self, op->b)[lane];
        uint64_t source = id < count ? first + id : lane;
        bool takes_part = is_active(self, source);
        lockstep_taint(self, op->result)[lane] =
            (takes_part ? taint[source] : LANE_UNWRITTEN) | lockstep_taint(self, op->b)[lane];
        lockstep_values(self, op->result)[lane] = takes_part ? values[source] : 0;
    }
}

static void combine(lockstep_machine *self, const operation *op, uint32_t first, uint32_t count)
{
    assert(is_active(self, first + count - 1));
    const instruction *step = op->step;
    const int64_t *values = lockstep_values(self, self->first_spare) + first;
    const uint8_t *taint = lockstep_taint(self, self->first_spare) + first;
    int64_t *out = lockstep_values(self, op->result) + first;
    uint8_t *out_taint = lockstep_taint(self, op->result) + first;
    int64_t total = machine_identity(step->update, step->type);
    uint8_t total_taint = 0;
    for (uint32_t i = 0; i < count; i++) {
        out[i] = total;
        out_taint[i] = total_taint;
        total_taint |= taint[i];
        if (i == 0)
            total = values[0];
        else
            program_compute(step->update, step->type, total, values[i], &total);
        if (op->immediate == COLLECTIVE_INCLUSIVE_SCAN) {
            out[i] = total;
            out_taint[i] = total_taint;
        }
    }
    for (uint32_t i = 0; op->immediate == COLLECTIVE_REDUCE && i < count; i++) {
        out[i] = total;
        out_taint[i] = total_taint;
    }
}

static void run_collective(lockstep_machine *self, const operation *op)
{
    uint32_t width = op->step->group == SCOPE_SUB_GROUP
                         ? self->setting->plan->kernel->sizes.sub_group
                         : self->size;
    lockstep_move(self, self->first_spare, op->a);
    for (uint32_t first = 0; first < self->size; first += width) {
        uint32_t count = self->size - first < width ? self->size - first : width;
        if (op->immediate >= COLLECTIVE_SHUFFLE)
            shuffle(self, op, first, count);
        else if (is_active(self, first))
            combine(self, op, first, count);
    }
    self->is_tainted[op->result] = true;
}

static void pass_barrier(lockstep_machine *self, const instruction *step, bool is_local)
{
    if (step->group != SCOPE_SUB_GROUP) {
        self->epochs[is_local] = self->epochs[is_local] % SHADOW_LAST_EPOCH + 1;
        return;
    }
    uint32_t width = self->setting->plan->kernel->sizes.sub_group;
    for (uint32_t at = 0; at < self->active.count; at += width)
        self->sub_epochs[is_local][self->layout.sub_group_of[self->active.list[at]]]++;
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
