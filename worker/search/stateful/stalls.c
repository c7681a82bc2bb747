/* Shows that no work-group waits for one that has not started.
 *
 * A group that has made no update, and no atomic store to global memory, has done nothing that
 * another can see without a race. So it stands for one that has not started, and a stall is a state
 * in which only such groups can move, and some other group has not ended. */
#include "worker/search/stateful/parts.h"

static bool has_moved(const state_search *self, uint32_t group)
{
    for (uint32_t item = self->group_starts[group]; item < self->group_starts[group + 1]; item++)
        if (self->now.points[item] & POINT_HAS_MOVED)
            return true;
    return false;
}

void stateful_note_store(state_search *self, const item_point *at)
{
    self->may_stall =
        self->may_stall || (self->locations.items[at->location].region == REGION_GLOBAL &&
                            !has_moved(self, self->groups[at->item]));
}

void stateful_note_choices(state_search *self, const uint32_t *choices, uint32_t count,
                           bool are_groups_alike)
{
    if (self->may_stall || count == 0 || self->setting->group_count == 1)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (has_moved(self, self->groups[choices[i]]))
            return;
    /* Groups that are alike move in rising order, and those after the first choice's are as it is.
     */
    uint32_t end = are_groups_alike ? self->groups[choices[0]] : self->setting->group_count;
    for (uint32_t item = 0, next = 0; item < self->group_starts[end] && !self->may_stall; item++) {
        uint32_t group = self->groups[item];
        while (next < count && self->groups[choices[next]] < group)
            next++;
        bool can_move = next < count && self->groups[choices[next]] == group;
        self->may_stall = !can_move && stateful_point_of(self, item)->request->stop != FINISHED;
    }
}
