/* Runs a backlog's waiting tasks in a fixed number of slots, and decides what becomes of a task
 * whose child crashes or overruns.
 *
 * While tasks are in the rotation, a core goes to the next of them at the end of each turn. A turn
 * outlasts a task that ends early, so that a token can run many quick tasks in one turn. */
#ifndef WORKER_DAEMON_RUNNER_H
#define WORKER_DAEMON_RUNNER_H

#include "worker/daemon/rotation.h"

typedef struct {
    backlog *work;
    slot *slots;
    double *turn_ends; /* for each slot */
    size_t slot_count, busy_count;
    rotation turns;
    uint64_t finished;
    double mean_seconds; /* of recent tasks */
} runner;

typedef enum {
    SUPPLY_OPEN,   /* the server may have more tasks */
    SUPPLY_EMPTY,  /* it has none, so a core that is idle need not be kept for them */
    SUPPLY_CLOSED, /* the worker drains: tasks that have started go on, and no other starts */
} task_supply;

/* Gives idle slots, and those whose turn is over, to the tasks that wait. Lends the cores of those
 * still idle to the busy ones. */
bool runner_dispatch(runner *run, task_supply supply, error_info *err);

/* Moves the newest `count` waiting tasks to the rotation. */
void runner_rotate_newest(runner *run, size_t count);

/* Whether any task runs or is in the rotation. */
bool runner_has_tasks(const runner *run);

/* Adds the leases of those tasks. */
bool runner_list_leases(const runner *run, arena *mem, wire_leases *leases);

/* To be called when a slot's socket is ready. */
void runner_serve(runner *run, slot *place);

void runner_enforce_limits(runner *run, double now);

/* Drops those of its tasks that are among `sorted`. */
void runner_forget(runner *run, const wire_leases *sorted);

/* Ends every child, and puts its tasks back among the waiting. */
void runner_stop(runner *run);

#endif
