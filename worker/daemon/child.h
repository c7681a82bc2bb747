/* The process in which tasks run, one at a time, so that a crash or a kill costs one task.
 * It confines itself before it reads anything.
 *
 * It reads SETUP and TASK messages from CHILD_SOCKET_FD and writes a REPORT for each task; each
 * message has its length before it, in four bytes. CHILD_CORES_FD is shared memory that holds one
 * atomic_int: the cores that the worker lends to this child. */
#ifndef WORKER_DAEMON_CHILD_H
#define WORKER_DAEMON_CHILD_H

#include "common/os/process.h"

#define CHILD_FLAG "--child"

enum { CHILD_SOCKET_FD = PROCESS_FIRST_SHARED_FD, CHILD_CORES_FD };

/* Serves until the worker closes the socket, and returns the exit status. A child that is given a
 * folder may use devices, whose drivers write there. */
int child_main(const char *device_folder);

#endif
