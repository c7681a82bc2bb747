/* A worker's event loop: it trades reports for tasks with a server (see common/protocol/wire.h). */
#ifndef WORKER_NODE_NODE_H
#define WORKER_NODE_NODE_H

#include "common/protocol/worker_key.h"

typedef struct {
    const char *endpoint;
    const worker_key *key; /* or NULL */
    uint64_t threads;
    uint64_t
        drain_seconds; /* that running tasks get after SIGTERM or SIGINT; a second one ends them */
    double idle_seconds; /* with no work, after which it exits; may be INFINITY */
} node_plan;

/* Runs until it is signalled or idle, and then hands its unfinished tasks back. */
bool node_run(const node_plan *plan, error_info *err);

#endif
