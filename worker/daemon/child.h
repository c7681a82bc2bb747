/* The process in which tasks run, one at a time, so that a crash or a kill costs one task.
 * It confines itself before it reads anything.
 *
 * It reads SETUP and TASK messages from CHILD_SOCKET_FD and writes a REPORT for each task; each
 * message has its length before it, in four bytes. CHILD_SHARED_FD is memory that holds a
 * child_shared. */
#ifndef WORKER_DAEMON_CHILD_H
#define WORKER_DAEMON_CHILD_H

#include "common/os/process.h"

#include <stdatomic.h>

#define CHILD_FLAG "--child"

enum { CHILD_SOCKET_FD = PROCESS_FIRST_SHARED_FD, CHILD_SHARED_FD };

typedef struct {
    atomic_int spare_cores;           /* that the worker lends to this child */
    _Atomic double suspended_seconds; /* in all, as for deadline_leave_out */
} child_shared;

/* Serves until the worker closes the socket, and returns the exit status. A child that is given a
 * folder may use devices, whose drivers write there. */
int child_main(const char *device_folder);

#endif
