/* Checks the guess that work-groups share nothing: a shadow of global memory that lasts for the
 * whole launch, and knows only who has used each cell, and how. Threads share it. */
#ifndef WORKER_SEARCH_STATELESS_INTER_GROUP_SHADOW_H
#define WORKER_SEARCH_STATELESS_INTER_GROUP_SHADOW_H

#include "worker/search/stateless/run.h"

#include <pthread.h>

enum { SHADOW_SHARDS = 16 };

/* For each cell, 0 if it is unused, or else the group in the high bits and the usage in the low. */
typedef struct {
    uint32_t cells[PAGE_CELLS];
} page_usage;

typedef struct {
    pthread_mutex_t lock;
    arena *mem; /* NULL until it has a page */
    index_map numbers;
    LIST(page_usage) pages;
} shadow_shard;

typedef struct {
    shadow_shard shards[SHADOW_SHARDS];
} inter_group_shadow;

void inter_group_shadow_create(inter_group_shadow *self);
void inter_group_shadow_destroy(inter_group_shadow *self);

/* Adds what a run of one group has touched. If another group has used any of it, other than by both
 * reading or both making the same commuting update, this stops the run with RUN_NEEDS_OTHERS. */
void inter_group_shadow_add(inter_group_shadow *self, run_state *run);

#endif
