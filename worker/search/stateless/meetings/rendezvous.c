/* Barriers, collectives and asynchronous copies: where all items of a group must come together. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

participants rendezvous_participants(const run_state *run, const run_thread *self)
{
    group_state *group = self->group;
    if (self->request->step->group != SCOPE_SUB_GROUP)
        return (participants){0, group->size, &group->whole};
    uint32_t size = run->setting->sub_group_size;
    uint32_t first = self->sub_group * size;
    return (participants){first, group->size - first < size ? group->size - first : size,
                          &group->sub_groups[self->sub_group]};
}

/* The items together make one copy, or wait for one, so they must pass the same arguments. */
static bool have_same_arguments(const machine_request *a, const machine_request *b)
{
    size_t count = a->stop == WANTS_ASYNC_COPY ? sizeof a->operands / sizeof *a->operands
                                               : a->stop == WANTS_ASYNC_WAIT;
    for (size_t i = 0; i < count; i++)
        if (a->operands[i].bits != b->operands[i].bits)
            return false;
    return true;
}

bool rendezvous_at_same_point(const run_thread *a, const run_thread *b)
{
    return b->state == THREAD_AT_RENDEZVOUS && a->request->step == b->request->step &&
           machine_context(a->vm) == machine_context(b->vm) &&
           machine_iterations(a->vm) == machine_iterations(b->vm) &&
           have_same_arguments(a->request, b->request);
}

void rendezvous_resume(run_state *run, run_thread *self)
{
    assert(!COSTLY_CHECKS || self->state == THREAD_AT_RENDEZVOUS);
    run->now.shuffling -= shuffles_holds(self);
    self->request = NULL;
    self->effects++;
    run_make_ready(run, self);
}

static bool is_at_label(const run_thread *self, int64_t label)
{
    return self->state == THREAD_AT_RENDEZVOUS && self->request->step->immediate == label;
}

/* In a litmus test a barrier waits for the threads of the work-group that mention its label. */
static void arrive_at_label(run_state *run, const run_thread *self)
{
    const program_thread *places = run->setting->code->threads.items;
    int64_t label = self->request->step->immediate;
    run_thread *threads = self->group->threads;
    const vector_clock *shared[REGION_COUNT] = {NULL};
    run->now.rendezvous_count++;
    for (int stage = 0; stage < 3; stage++) {
        for (uint32_t t = 0; t < self->group->size; t++) {
            if (!same_work_group(&places[t], &places[self->item]))
                continue;
            if (stage == 0 && !is_at_label(&threads[t], label) &&
                thread_has_barrier(run->setting->code, t, label, 0))
                return;
            if (stage == 1 && is_at_label(&threads[t], label))
                barrier_enter(run, &threads[t], shared);
            if (stage == 2 && is_at_label(&threads[t], label)) {
                barrier_leave(run, &threads[t], shared);
                rendezvous_resume(run, &threads[t]);
            }
        }
    }
}

void rendezvous_arrive(run_state *run, run_thread *self)
{
    assert(!COSTLY_CHECKS ||
           (self->request->stop >= WANTS_BARRIER && self->request->stop <= WANTS_ASYNC_WAIT));
    self->state = THREAD_AT_RENDEZVOUS;
    if (!run->setting->kernel) {
        arrive_at_label(run, self);
        return;
    }
    if (self->request->step->meeting != MEETING_OF_ALL) {
        live_arrive(run, self);
        return;
    }
    group_state *group = self->group;
    participants all = rendezvous_participants(run, self);
    if (shuffles_holds(self))
        shuffles_arrive(run, self);
    assert(!COSTLY_CHECKS ||
           (self->item - all.first < all.count && all.place->arrived < all.count));
    if (++all.place->arrived < all.count)
        return;
    for (uint32_t i = all.first; i < all.first + all.count; i++)
        if (!rendezvous_at_same_point(self, &group->threads[i]))
            return;
    all.place->arrived = 0;
    if (self->request->stop == WANTS_BARRIER)
        barrier_pass(run, group, all, NULL);
    else if (self->request->stop == WANTS_COLLECTIVE)
        machine_collective(group->machines + all.first, all.count);
    else if (self->request->stop == WANTS_ASYNC_COPY)
        copies_start(run, group, all.first, all.count);
    else
        copies_wait(run, group, all.first, all.count);
    for (uint32_t i = 0; i < all.count; i++)
        rendezvous_resume(run, &group->threads[all.first + run_turn_of(run, i, all.count)]);
}

/* Whether `other`, one of those that `self` waits for, is sure never to come. */
static bool has_diverged(const run_state *run, const run_thread *self, const run_thread *other)
{
    if (other->state != THREAD_AT_RENDEZVOUS)
        return other->state == THREAD_FINISHED;
    participants theirs = rendezvous_participants(run, other);
    return self->item - theirs.first < theirs.count && !rendezvous_at_same_point(self, other);
}

/* Once no item can run, reports each rendezvous that can never be complete. */
bool rendezvous_find_divergence(run_state *run, const group_state *group)
{
    if (machine_plan_meets_live(run->setting->plan))
        return live_find_divergence(run, group, false);
    bool found = false;
    const run_thread *checked = NULL;
    for (const run_thread *self = group->threads; self < group->threads + group->size; self++) {
        if (self->state != THREAD_AT_RENDEZVOUS)
            continue;
        participants all = rendezvous_participants(run, self);
        if (checked && rendezvous_participants(run, checked).place == all.place &&
            rendezvous_at_same_point(self, checked))
            continue;
        checked = self;
        for (uint32_t i = all.first; i < all.first + all.count; i++) {
            const run_thread *other = &group->threads[i];
            if (!has_diverged(run, self, other))
                continue;
            trace here = run_trace(run, self, EVENT_BARRIER);
            trace there = run_trace(run, other, EVENT_BARRIER);
            if (other->state == THREAD_FINISHED)
                there.step = NULL;
            run_sight(run, FINDING_BARRIER_DIVERGENCE, NO_INDEX, &here, &there);
            found = true;
            break;
        }
    }
    return found;
}
