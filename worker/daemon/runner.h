/* Runs a backlog's waiting tasks in a fixed number of slots, and decides what becomes of a task
 * whose child crashes or overruns. */
#ifndef WORKER_DAEMON_RUNNER_H
#define WORKER_DAEMON_RUNNER_H

#include "worker/daemon/slot.h"

typedef struct {
    backlog *work;
    slot *slots;
    size_t slot_count, busy_count;
    uint64_t finished;
    double mean_seconds; /* of recent tasks */
} runner;

/* Starts waiting tasks in idle slots, and lends the cores of those still idle to the busy ones. */
bool runner_dispatch(runner *run, error_info *err);

/* To be called when a slot's socket is ready. */
void runner_serve(runner *run, slot *place);

void runner_enforce_limits(runner *run, double now);

/* Kills the running tasks that are among `sorted`. */
void runner_forget(runner *run, const wire_leases *sorted);

/* Ends every child, and puts the running tasks back among the waiting. */
void runner_stop(runner *run);

#endif
