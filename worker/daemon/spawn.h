/* Starts the worker's own program again, as a child that is killed when the worker ends. */
#ifndef WORKER_DAEMON_SPAWN_H
#define WORKER_DAEMON_SPAWN_H

#include "common/os/process.h"

/* Like process_start, for a `spec` that has only its arguments and descriptors. The child gets few
 * of the worker's environment variables, since these often hold a cluster's secrets. */
pid_t spawn_self(process_spec spec, error_info *err);

#endif
