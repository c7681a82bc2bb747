/* Carries a clean result over to --lock-step.
 *
 * Lock-step only takes executions away, and adds the deadlock in which a spinning lane holds up the
 * one that it waits for. There is none if a lock is taken and released within one turn of the loop
 * that waits for it, since no lane can hold up another that is on its way through such a turn.
 * docs/internals/convergence.md has the argument. */
#include "worker/search/stateful/parts.h"

static bool applies(const state_search *self)
{
    return self->setting->kernel->lanes_converge;
}

static bool is_same_site(const item_point *a, const item_point *b)
{
    return a->request->step == b->request->step && machine_context(a->vm) == machine_context(b->vm);
}

/* Whether it follows, in the same turn, an update at which items wait. */
static bool is_within_turn(const state_search *self, const item_point *at)
{
    for (size_t i = 0; i < self->waiting_sites.count; i++)
        if (machine_place_in_loop(at->vm, self->points.items[self->waiting_sites.items[i]].vm) ==
            LATER_IN_TURN)
            return true;
    return false;
}

static bool has_late_release(const state_search *self)
{
    for (const item_point *at = self->points.items; at < self->points.items + self->points.count;
         at++)
        if (at->was_passed && at->is_atomic && at->request->stop == WANTS_STORE &&
            self->locations.items[at->location].is_awaited && !is_within_turn(self, at))
            return true;
    return false;
}

void stateful_note_wait(state_search *self, uint32_t point)
{
    const item_point *at = &self->points.items[point];
    if (!applies(self))
        return;
    self->locations.items[at->location].is_awaited = true;
    for (size_t i = 0; i < self->waiting_sites.count; i++) {
        const item_point *known = &self->points.items[self->waiting_sites.items[i]];
        if (is_same_site(at, known))
            return;
        self->may_hold_lanes |= machine_place_in_loop(at->vm, known->vm) != OUTSIDE_LOOP ||
                                machine_place_in_loop(known->vm, at->vm) != OUTSIDE_LOOP;
    }
    self->may_hold_lanes |= at->request->stop == WANTS_LOAD ||
                            !LIST_ADD(self->mem, self->waiting_sites, point) ||
                            has_late_release(self);
}

void stateful_note_blocked(state_search *self, const uint32_t *choices, uint32_t count)
{
    bool is_released = !applies(self) || !self->has_blocked_update;
    for (uint32_t i = 0; !is_released && i < count; i++)
        is_released = is_within_turn(self, stateful_point_of(self, choices[i]));
    self->may_hold_lanes |= !is_released;
    self->has_blocked_update = false;
}

bool stateful_suits_lock_step(const state_search *self, size_t outcome_count)
{
    return !applies(self) || (!self->may_hold_lanes && !has_late_release(self) &&
                              outcome_count == 1 && !self->setting->asked->filter);
}
