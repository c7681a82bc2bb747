/* A worker's event loop: it trades reports for tasks with a server (see common/protocol/wire.h). */
#ifndef WORKER_DAEMON_EVENT_LOOP_H
#define WORKER_DAEMON_EVENT_LOOP_H

#include "common/protocol/worker_key.h"

typedef struct {
    const char *endpoint;
    const worker_key *key; /* or NULL */
    uint64_t threads;
    uint64_t drain_seconds; /* for running tasks after SIGTERM or SIGINT, unless another comes */
    double idle_seconds;    /* with no work, after which it exits; may be INFINITY */
} event_loop_plan;

/* Runs until it is signalled or idle, and then hands its unfinished tasks back. */
bool event_loop_run(const event_loop_plan *plan, error_info *err);

#endif
