/* Barriers and collectives, once every lane that can come to one has come. */
#include "worker/search/lockstep/parts.h"

bool lockstep_in_step(const lockstep_machine *self, const operation *op)
{
    const machine_plan *plan = self->setting->plan;
    for (uint32_t at = op->counter; at != NO_INDEX; at = plan->outer_counters.items[at])
        if (!lockstep_is_uniform(self, self->first_counter + at))
            return false;
    return true;
}

static bool is_active(const lockstep_machine *self, uint64_t lane)
{
    return self->active.mask.words[lane / 64] >> lane % 64 & 1;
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
    assert(self->active.count == self->size);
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
        else
            combine(self, op, first, count);
    }
    self->is_tainted[op->result] = true;
}

/* A sub-group's barrier is given no effect, so a kernel that needs one is not found clean. */
bool lockstep_rendezvous(lockstep_machine *self, const operation *op)
{
    bool is_shuffle = op->kind == DO_GROUP && op->immediate == COLLECTIVE_SHUFFLE &&
                      op->step->group == SCOPE_SUB_GROUP;
    if (self->active.count != self->size && !is_shuffle)
        return false;
    assert(is_shuffle || self->waiting_count == 0);
    lockstep_note_site(self, op->step);
    if (op->kind == DO_GROUP) {
        run_collective(self, op);
        return true;
    }
    for (int region = 0; op->step->group != SCOPE_SUB_GROUP && region < 2; region++)
        if (op->step->regions >> region & 1)
            self->epochs[region] = self->epochs[region] % SHADOW_LAST_EPOCH + 1;
    return true;
}
