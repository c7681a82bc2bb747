/* Shuffles that not all items of a sub-group reach, and the other meetings of converged lanes.
 *
 * Items are taken to reconverge as soon as they can, so a shuffle takes place among all that ever
 * come to it, through the same calls and in the same iterations. It runs once no other item can
 * still come. An item whose read is postponed may need a write that follows the shuffle, so as a
 * last resort the shuffle runs without it. The run is dropped if that item then does come to the
 * shuffle, or never moves again. */
#include "worker/search/stateless/run.h"
#include "worker/search/stateless/thread.h"

typedef struct {
    group_state *group;
    run_thread *lanes;
    uint32_t count;
    const run_thread *earliest; /* of those at a shuffle, or NULL */
    bool is_awaited;            /* another lane may still come to the same one */
} sub_group_shuffle;

bool shuffles_holds(const run_thread *self)
{
    if (self->state != THREAD_AT_RENDEZVOUS)
        return false;
    const instruction *step = self->request->step;
    if (step->meeting != MEETING_OF_ALL)
        return meeting_is_of_converged(step);
    return self->request->stop == WANTS_COLLECTIVE && step->immediate == COLLECTIVE_SHUFFLE &&
           step->group == SCOPE_SUB_GROUP;
}

static bool may_come(const run_thread *self, const run_thread *shuffling)
{
    /* Under --lock-step, those that come have left the last join together, and have no access to
     * make on the way. */
    if (shuffling->joins.cohort)
        return self->state == THREAD_READY && self->joins.cohort == shuffling->joins.cohort &&
               machine_precedes(self->vm, shuffling->vm);
    return self->state != THREAD_AT_RENDEZVOUS && self->state != THREAD_FINISHED &&
           machine_precedes(self->vm, shuffling->vm);
}

static sub_group_shuffle examine(const run_state *run, group_state *group, uint32_t first)
{
    uint32_t size = run->setting->sub_group_size;
    sub_group_shuffle found = {group, group->threads + first,
                               group->size - first < size ? group->size - first : size};
    for (const run_thread *self = found.lanes; self < found.lanes + found.count; self++)
        if (shuffles_holds(self) &&
            (!found.earliest || machine_precedes(self->vm, found.earliest->vm)))
            found.earliest = self;
    for (uint32_t i = 0; found.earliest && i < found.count; i++)
        found.is_awaited |= may_come(&found.lanes[i], found.earliest);
    return found;
}

static missed_shuffle identify(const run_thread *self)
{
    return (missed_shuffle){self->request->step, machine_iterations(self->vm),
                            machine_context(self->vm)};
}

static void leave_out(run_state *run, run_thread *absent, const run_thread *shuffling)
{
    missed_shuffle missed = identify(shuffling);
    missed.next = absent->missed;
    absent->missed = arena_copy(run->mem, &missed, 1, sizeof missed);
    run_allocated(run, absent->missed != NULL);
    if (!run->now.has_guessed_shuffle)
        run->now.sightings_before_guess = run->now.sightings.count;
    run->now.has_guessed_shuffle = true;
}

static void perform(run_state *run, sub_group_shuffle shuffle)
{
    machine **present = shuffle.group->present;
    rendezvous_place *place = &shuffle.group->sub_groups[shuffle.earliest->sub_group];
    /* A lane that comes late to an opportunistic meeting is just in another part. */
    bool may_split = meeting_is_partitioned(run->setting->kernel, shuffle.earliest->request->step);
    for (uint32_t i = 0; i < shuffle.count; i++) {
        run_thread *self = &shuffle.lanes[i];
        present[i] = rendezvous_at_same_point(shuffle.earliest, self) ? self->vm : NULL;
        assert(!present[i] || place->arrived > 0);
        place->arrived -= present[i] != NULL;
        if (shuffle.is_awaited && !may_split && may_come(self, shuffle.earliest))
            leave_out(run, self, shuffle.earliest);
    }
    if (shuffle.earliest->request->step->meeting != MEETING_OF_ALL) {
        (may_split ? partitions_meet : live_meet)(run, shuffle.earliest);
        return;
    }
    machine_collective(present, shuffle.count);
    for (uint32_t i = 0; i < shuffle.count; i++)
        if (present[i])
            rendezvous_resume(run, &shuffle.lanes[i]);
}

void shuffles_run_if_last(run_state *run, const run_thread *self)
{
    const rendezvous_place *place = &self->group->sub_groups[self->sub_group];
    uint32_t size = run->setting->sub_group_size, first = self->sub_group * size;
    uint32_t missing = (self->group->size - first < size ? self->group->size - first : size) -
                       (uint32_t)__builtin_popcountll(place->exited) - place->arrived;
    if (place->arrived > 0 && missing == 0)
        perform(run, examine(run, self->group, first));
}

void shuffles_arrive(run_state *run, const run_thread *self)
{
    run->now.shuffling++;
    missed_shuffle here = self->missed ? identify(self) : (missed_shuffle){0};
    for (const missed_shuffle *each = self->missed; each; each = each->next)
        if (each->step == here.step && each->context == here.context &&
            each->iterations == here.iterations)
            run_stop(run, RUN_INCONSISTENT);
}

void shuffles_run_complete(run_state *run)
{
    uint32_t size = run->setting->sub_group_size;
    for (size_t g = 0; run->now.shuffling > 0 && g < run->now.groups.count; g++) {
        group_state *group = run->now.groups.items[g];
        for (uint32_t first = 0; first < group->size; first += size) {
            sub_group_shuffle shuffle = examine(run, group, first);
            if (shuffle.earliest && !shuffle.is_awaited)
                perform(run, shuffle);
        }
        run->fuel_used += group->size;
    }
}

/* Running early may be right for one sub-group and wrong for another, so which goes first is a
 * choice. */
void shuffles_run_incomplete(run_state *run)
{
    uint32_t size = run->setting->sub_group_size;
    LIST(sub_group_shuffle) open = {0};
    for (size_t g = 0; g < run->now.groups.count; g++) {
        for (uint32_t first = 0; first < run->now.groups.items[g]->size; first += size) {
            sub_group_shuffle shuffle = examine(run, run->now.groups.items[g], first);
            if (shuffle.earliest && !run_allocated(run, LIST_ADD(run->mem, open, shuffle)))
                return;
        }
    }
    assert(open.count > 0);
    uint32_t choice = NO_INDEX;
    const run_thread *first = open.items[0].earliest;
    perform(run,
            open.items[open.count > 1 ? run_choose(run, first, (uint32_t)open.count, &choice) : 0]);
}

void shuffles_end_run(run_state *run)
{
    if (run->now.has_guessed_shuffle && run->now.status > RUN_STUCK)
        run->now.sightings.count = run->now.sightings_before_guess;
}
