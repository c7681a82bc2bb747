/* The meetings of CUDA, HIP and PTX, which wait only for items that have not exited. Who meets
 * whom does not depend on the schedule, so each takes place as soon as its last item has come. */
#include "common/base/hash.h"
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

static bool waits_in(const run_thread *self, meeting_kind kind)
{
    return self->state == THREAD_AT_RENDEZVOUS && self->request->step->meeting == kind;
}

static uint64_t mask_of(const run_thread *self)
{
    return waits_in(self, MEETING_MASKED) ? self->request->mask : 0;
}

static uint64_t point_of(const run_state *run, const run_thread *self)
{
    const instruction *step = self->request->step;
    uint64_t point = hash_mix_strong(hash_mix_strong(0, meeting_kind_of(step)), mask_of(self));
    if (!meeting_has_one_place(run->setting->code, step))
        return point;
    point = hash_mix_strong(hash_mix_strong(point, (uintptr_t)step), machine_context(self->vm));
    return hash_mix_strong(point, machine_iterations(self->vm));
}

static bool have_met(const run_state *run, const run_thread *self, const run_thread *other)
{
    const instruction *step = self->request->step;
    if (other->state != THREAD_AT_RENDEZVOUS || mask_of(self) != mask_of(other))
        return false;
    return meeting_has_one_place(run->setting->code, step)
               ? rendezvous_at_same_point(self, other)
               : meeting_kind_of(step) == meeting_kind_of(other->request->step);
}

void live_meet(run_state *run, const run_thread *self)
{
    participants all = rendezvous_participants(run, self);
    group_state *group = self->group;
    if (self->request->stop == WANTS_BARRIER)
        barrier_pass(run, group, all, group->present);
    else
        machine_collective(group->present, all.count);
    for (uint32_t i = 0; i < all.count; i++) {
        uint32_t turn = run_turn_of(run, i, all.count);
        if (group->present[turn])
            rendezvous_resume(run, &group->threads[all.first + turn]);
    }
}

static void try_block(run_state *run, group_state *group)
{
    if (group->whole.arrived == 0 || group->whole.arrived < group->unfinished)
        return;
    const run_thread *first = NULL;
    for (uint32_t i = 0; i < group->size; i++) {
        const run_thread *each = &group->threads[i];
        group->present[i] = each->state == THREAD_FINISHED ? NULL : each->vm;
        first = first || !group->present[i] ? first : each;
        if (group->present[i] && !have_met(run, first, each))
            return;
    }
    assert(first);
    group->whole.arrived = 0;
    live_meet(run, first);
}

static void try_mask(run_state *run, const run_thread *self)
{
    participants all = rendezvous_participants(run, self);
    group_state *group = self->group;
    uint64_t members = mask_of(self) & meeting_lanes(all.count) & ~all.place->exited;
    if (members & ~all.place->masked || !(members >> (self->item - all.first) & 1))
        return;
    for (uint32_t i = 0; i < all.count; i++) {
        const run_thread *each = &group->threads[all.first + i];
        group->present[i] = members >> i & 1 ? each->vm : NULL;
        if (group->present[i] && !have_met(run, self, each))
            return;
    }
    all.place->masked &= ~members;
    live_meet(run, self);
}

void live_arrive(run_state *run, run_thread *self)
{
    participants all = rendezvous_participants(run, self);
    if (self->request->step->meeting == MEETING_MASKED) {
        all.place->masked |= UINT64_C(1) << (self->item - all.first);
        try_mask(run, self);
        return;
    }
    all.place->arrived++;
    if (shuffles_holds(self)) {
        shuffles_arrive(run, self);
        shuffles_run_if_last(run, self);
    } else {
        try_block(run, self->group);
    }
}

void live_exit(run_state *run, const run_thread *self)
{
    group_state *group = self->group;
    rendezvous_place *warp = &group->sub_groups[self->sub_group];
    uint32_t first = self->sub_group * run->setting->sub_group_size;
    assert(run->setting->sub_group_size <= MOST_WARP_LANES);
    warp->exited |= UINT64_C(1) << (self->item - first);
    EACH_LANE_OF (lane, warp->masked)
        if (warp->masked >> lane & 1)
            try_mask(run, &group->threads[first + lane]);
    shuffles_run_if_last(run, self);
    try_block(run, group);
}

missed_barrier live_find_missed_barrier(const run_state *run, const trace *early, const trace *late)
{
    const instruction *barrier = late->last_barrier;
    if (early->group != late->group || early->item >= FIRST_COPIER || late->item >= FIRST_COPIER ||
        (barrier->group == SCOPE_SUB_GROUP && early->sub_group != late->sub_group))
        return (missed_barrier){0};
    const group_state *group = NULL;
    for (size_t g = run->now.groups.count; !group && g-- > 0;)
        group = run->now.groups.items[g]->id == late->group ? run->now.groups.items[g] : NULL;
    if (!group)
        return (missed_barrier){0};
    const run_thread *absent = &group->threads[early->item], *present = &group->threads[late->item];
    if (!(present->met_mask >> early->item % run->setting->sub_group_size & 1))
        return (missed_barrier){barrier};
    bool has_exited = absent->state == THREAD_FINISHED && absent->barriers == early->barriers &&
                      absent->met_at < present->met_at && !meeting_is_of_converged(barrier);
    return (missed_barrier){has_exited ? barrier : NULL, .has_exited = true};
}

static trace trace_wait(const run_state *run, const run_thread *self)
{
    if (self->state != THREAD_AT_RENDEZVOUS)
        return spinloop_trace_wait(run, self);
    trace at = run_trace(run, self, EVENT_BARRIER);
    at.value = (int64_t)mask_of(self);
    return at;
}

bool live_find_divergence(run_state *run, const group_state *group, bool blames_loops)
{
    meeting_wait *waits = group->waits;
    for (uint32_t i = 0; i < group->size; i++) {
        const run_thread *each = &group->threads[i];
        waits[i] = each->state == THREAD_AT_RENDEZVOUS
                       ? (meeting_wait){each->request->step, point_of(run, each), mask_of(each)}
                       : (meeting_wait){.is_stuck = blames_loops && spinloop_is_deadlocked(each)};
    }
    meeting_find_divergence(waits, group->size, run->setting->sub_group_size);
    bool found = false;
    for (uint32_t i = 0; i < group->size; i++) {
        if (waits[i].absent == NO_INDEX)
            continue;
        trace here = trace_wait(run, &group->threads[i]);
        trace there = trace_wait(run, &group->threads[waits[i].absent]);
        run_sight(run, FINDING_BARRIER_DIVERGENCE, NO_INDEX, &here,
                  waits[i].absent == i ? NULL : &there);
        found = true;
    }
    return found;
}
