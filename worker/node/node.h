/* A worker's event loop: it trades reports for tasks with a server (see common/wire.h). */
#ifndef WORKER_NODE_NODE_H
#define WORKER_NODE_NODE_H

#include "common/error.h"

/* Runs until SIGTERM or SIGINT, and then hands its unfinished tasks back. */
bool node_run(const char *endpoint, uint32_t threads, error_info *err);

#endif
