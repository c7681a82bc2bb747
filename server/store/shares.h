/* What each token waits for and holds, across all servers. An `owner` is a token's number. */
#ifndef SERVER_STORE_SHARES_H
#define SERVER_STORE_SHARES_H

#include "server/store/queue.h"

typedef struct {
    int32_t owner;
    int priority;      /* the highest of its jobs that wait, or else of those that run */
    bool is_waiting;   /* it has a task that is not leased */
    bool has_slow_job; /* among those with leases: its tasks are not known to be quick */
    uint32_t cores;    /* its tasks that are running */
    uint32_t leases;
    uint32_t slow_leases; /* those of slow jobs, and those older than a second */
} token_load;

typedef struct {
    LIST(token_load) tokens; /* those with open jobs, by owner */
    uint32_t cores;          /* of the workers */
    bool is_mixed;           /* they differ in abilities or devices */
} pool_load;

token_load *shares_find_token(const pool_load *pool, int32_t owner); /* or NULL */

/* The workers to count: all, or those with the same abilities and devices as the asking one. */
typedef enum { ALL_WORKERS, ALIKE_WORKERS } worker_scope;

/* With fewer than two tokens there is nothing to share, and no lease or core is counted. */
bool shares_measure(const queue_access *queue, worker_scope scope, pool_load *load,
                    error_info *err);

typedef struct {
    wire_lease lease;
    int32_t owner;
    uint32_t rank;  /* among its token's running tasks in the scope, from 1 for the oldest */
    double seconds; /* since it was leased */
} running_task;

typedef LIST(running_task) running_tasks;

/* This worker's running tasks, youngest first. A token with more tasks in the worker's backlog is
 * left out, since one of those would take the core that it gave up. */
bool shares_list_running(const queue_access *queue, worker_scope scope, running_tasks *tasks,
                         error_info *err);

/* Queues a running task again, and ends its lease. */
bool shares_preempt(const queue_access *queue, wire_lease lease, bool *is_preempted,
                    error_info *err);

#endif
