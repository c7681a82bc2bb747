/* Which work-group starts next. */
#include "worker/search/resident/watch.h"

/* The groups from `first` to before `end` that have not started. */
typedef struct {
    uint32_t first, end;
} group_range;

/* The groups that first fill the slots can all start at once, so they are taken in rising order.
 * Groups that never ask for their ids are interchangeable. */
static group_range candidates(const resident_watch *self, const run_state *run)
{
    uint32_t count = run->unit.group_count;
    uint32_t started = run->now.groups_started;
    uint32_t after_last = started ? self->now.last_started + 1 : 0;
    if (self->are_groups_alike)
        return (group_range){started, started + 1};
    if (self->rules.order == STARTS_EVERY_SUBSET)
        return (group_range){after_last, count};
    if (started < self->rules.slots)
        return (group_range){after_last, count - (self->rules.slots - started - 1)};
    return (group_range){0, count};
}

bool start_orders_has_next(const resident_watch *self, const run_state *run)
{
    uint32_t started = run->now.groups_started;
    if (run->now.groups.count >= self->rules.slots ||
        (self->rules.most_starts && started >= self->rules.most_starts))
        return false;
    return self->rules.order != STARTS_EVERY_SUBSET ||
           (started + 1 < run->unit.group_count &&
            candidates(self, run).first < run->unit.group_count);
}

static uint32_t choose(const resident_watch *self, run_state *run)
{
    group_range range = candidates(self, run);
    uint32_t options = 0;
    for (uint32_t group = range.first; group < range.end; group++)
        options += !self->now.has_started[group];
    run->fuel_used += range.end - range.first;
    assert(options > 0);
    group_state none = {.id = NO_INDEX};
    run_thread chooser = {.group = &none, .tick = run->now.groups_started};
    uint32_t choice = NO_INDEX;
    uint32_t skipped = options > 1 ? run_choose(run, &chooser, options, &choice) : 0;
    uint32_t group = range.first;
    while (self->now.has_started[group] || skipped-- > 0)
        group++;
    return group;
}

/* `next_in_order` goes over the groups twice, and the first pass takes only those that wait. */
static uint32_t next_by_rule(resident_watch *self, uint32_t count, start_order order)
{
    for (;; self->now.next_in_order++) {
        uint32_t place = self->now.next_in_order % count;
        uint32_t group = order == STARTS_FALLING ? count - 1 - place : place;
        bool is_later = order == STARTS_WAITERS_FIRST && self->now.next_in_order < count &&
                        !(self->has_waited && self->has_waited[group]);
        if (!is_later && !self->now.has_started[group])
            return group;
    }
}

uint32_t start_orders_next(resident_watch *self, run_state *run, uint32_t usual)
{
    start_order order = self->now.is_following ? STARTS_RISING : self->rules.order;
    if (order == STARTS_AS_USUAL)
        return usual;
    uint32_t group = order >= STARTS_EVERY_SUBSET
                         ? choose(self, run)
                         : next_by_rule(self, run->unit.group_count, order);
    self->now.has_started[group] = true;
    self->now.last_started = group;
    return group;
}
