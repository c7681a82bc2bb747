#include "worker/search/axiomatic/enumerate/prune_schedule.h"

#include <string.h>

enum {
    VERDICTS_BEFORE_NOGOODS = 512,
    /* After this many verdicts in a row that cut nothing, only leaves are checked. */
    USELESS_VERDICTS = 256,
    /* Testing a whole subtree pays if it saves the verdicts of this many leaves. */
    LEAVES_WORTH_A_LOOK = 4,
    LONGEST_REST = 1024,
};

void prune_begin(prune_schedule *self, double deadline)
{
    self->now = (struct prune_round){deadline, .verdicts_to_learn = VERDICTS_BEFORE_NOGOODS};
    consistency_begin(self->verdicts, &self->shape->graph, deadline);
}

/* Learning waits until the walk has spent as much on this pre-execution as learning would. Without
 * the memory for it, the walk is only slower. */
static void consider_learning(prune_schedule *self)
{
    size_t cost = nogoods_cost(self->shape);
    if (cost > self->now.verdicts) {
        self->now.verdicts_to_learn = cost;
        return;
    }
    if (!self->looks)
        self->looks = ARENA_NEW(self->mem, look_timing, self->max_depth);
    if (self->looks && !self->learnt)
        self->learnt = nogoods_create(self->model, self->mem);
    if (!self->looks || !self->learnt)
        return;
    memset(self->looks, 0, self->max_depth * sizeof *self->looks);
    self->now.has_learnt = nogoods_learn(self->learnt, self->shape, self->now.deadline);
}

static bool count_verdict(prune_schedule *self, bool allows)
{
    self->now.useless = allows ? self->now.useless + (self->now.useless < USELESS_VERDICTS) : 0;
    if (++self->now.verdicts == self->now.verdicts_to_learn)
        consider_learning(self);
    return allows;
}

static void time_next_look(look_timing *timing, bool paid)
{
    if (paid)
        timing->rest = 0;
    else if (timing->rest < LONGEST_REST)
        timing->rest = 2 * timing->rest + 1;
    timing->left = timing->rest;
}

bool prune_admits_subtree(prune_schedule *self, uint32_t depth, bool was_forced)
{
    if (self->now.assured_depth)
        return true;
    if (self->now.has_learnt && self->looks[depth].left-- == 0) {
        if (nogoods_allows_all(self->learnt, self->shape)) {
            self->now.assured_depth = depth;
            return true;
        }
        time_next_look(&self->looks[depth], false);
    }
    if (was_forced)
        return true;
    if (self->now.skips == 0)
        return count_verdict(self, consistency_may_allow(self->verdicts));
    self->now.skips--;
    return true;
}

bool prune_admits_leaf(prune_schedule *self)
{
    if (self->now.assured_depth) {
        assert(!COSTLY_CHECKS || self->now.assured_leaves == LEAVES_WORTH_A_LOOK ||
               consistency_allows(self->verdicts) || consistency_expired(self->verdicts));
        self->now.assured_leaves += self->now.assured_leaves < LEAVES_WORTH_A_LOOK;
        return consistency_accepts(self->verdicts);
    }
    bool allows = count_verdict(self, consistency_allows(self->verdicts));
    /* Skips enough checks to reach the next leaf, and few enough to leave a subtree that has
     * none. */
    self->now.skips = self->now.useless == USELESS_VERDICTS ? self->shape->decision_count : 0;
    return allows;
}

void prune_leave(prune_schedule *self, uint32_t depth)
{
    if (depth != self->now.assured_depth)
        return;
    time_next_look(&self->looks[depth], self->now.assured_leaves == LEAVES_WORTH_A_LOOK);
    self->now.assured_depth = self->now.assured_leaves = 0;
}
