/* Shares the workers' cores among tokens; the queue shares a token's part among its jobs.
 *
 * A free core goes to the token with the highest priority and then the least time, unless that
 * token's slow tasks already fill its share. A token that has more than its share, of all workers
 * or of those of one kind, is preempted. Those tasks start again, so each token's oldest is spared.
 * A token that still gets no core has a task leased to a full worker, which lets its tasks take
 * turns and loses no work by it (see worker/daemon/rotation.h).
 *
 * Each server keeps its own accounts from what the database shows, and preempts only on its own
 * workers. Losing the accounts loses only some fairness. */
#ifndef SERVER_BROKER_SCHEDULER_H
#define SERVER_BROKER_SCHEDULER_H

#include "server/store/shares.h"

/* Zeroed, it is ready. */
typedef struct {
    struct account *accounts; /* of the tokens with open jobs */
    size_t count;
    double measured_at, stale_at;
    bool has_idle_cores;
    bool is_mixed; /* as in a pool_load */
} scheduler;

/* Adds to the reply the tasks that the worker gets, all of `*job`. If `may_preempt`, they may be
 * more than it wants, or take the place of running ones, which it adds to `forget`. */
bool scheduler_assign(scheduler *self, const queue_access *queue, const wire_sync *sync,
                      bool may_preempt, uint64_t *job, wire_reply *reply, error_info *err);

void scheduler_free(scheduler *self);

#endif
