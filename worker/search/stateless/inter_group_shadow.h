/* Checks the guess that work-groups share nothing: a shadow of global memory that lasts for the
 * whole launch, and knows only who has used each cell, and how. Threads share it. */
#ifndef WORKER_SEARCH_STATELESS_INTER_GROUP_SHADOW_H
#define WORKER_SEARCH_STATELESS_INTER_GROUP_SHADOW_H

#include "worker/search/stateless/run.h"

typedef struct inter_group_shadow inter_group_shadow;

inter_group_shadow *inter_group_shadow_create(memory_budget *budget); /* NULL if memory is out */
void inter_group_shadow_destroy(inter_group_shadow *self);

/* Adds what a run of one group has touched. If another group has used any of it, other than by both
 * reading or both making the same commuting update, this stops the run with RUN_NEEDS_OTHERS. */
void inter_group_shadow_add(inter_group_shadow *self, run_state *run);

#endif
