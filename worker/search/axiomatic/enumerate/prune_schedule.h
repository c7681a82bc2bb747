/* Decides when a walk asks the consistency checker. Every leaf gets the answer that the checker
 * would give, so this changes only how long the walk takes. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_PRUNE_SCHEDULE_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_PRUNE_SCHEDULE_H

#include "worker/search/axiomatic/enumerate/nogoods.h"

/* When to test again whether the model allows a whole subtree at one depth. */
typedef struct {
    uint32_t rest, left;
} look_timing;

typedef struct {
    const cat_model *model;
    const pre_execution *shape;
    consistency *verdicts;
    arena *mem;
    size_t max_depth;
    nogoods *learnt;    /* NULL until some pre-execution has been worth it */
    look_timing *looks; /* likewise; for each depth */

    struct prune_round {
        double deadline;
        size_t verdicts, verdicts_to_learn;
        bool has_learnt;
        uint32_t useless, skips;
        uint32_t assured_depth; /* every leaf below the choice at this depth is consistent; or 0 */
        uint32_t assured_leaves;
    } now;
} prune_schedule;

/* Starts on the pre-execution's new events. */
void prune_begin(prune_schedule *self, double deadline);

/* False if no leaf below the choice at `depth`, from 1, is consistent. A forced choice seldom
 * changes the answer, so it is not checked. */
bool prune_admits_subtree(prune_schedule *self, uint32_t depth, bool was_forced);
bool prune_admits_leaf(prune_schedule *self);

/* To be called when the choice at `depth` is taken back. */
void prune_leave(prune_schedule *self, uint32_t depth);

#endif
