/* What a worker can do besides litmus tests and SPIR-V. */
#ifndef WORKER_DAEMON_ABILITIES_H
#define WORKER_DAEMON_ABILITIES_H

#include "worker/daemon/toolchain.h"

#define ABILITIES_FLAG "--list-devices"

enum { ABILITIES_TEXT_BYTES = 4096 };

/* The names of the OpenCL devices, one on each line; empty if PHASECHECK_DEVICES is `none`. They
 * are asked for in another process, so that no driver is loaded into the worker. If there are
 * none, the log says why. */
void abilities_find_devices(char names[ABILITIES_TEXT_BYTES]);
int abilities_main(const char *folder); /* the entry point of that process */

/* The worker's abilities, one on each line, named as in common/protocol/task.h. NULL if memory is
 * out. */
const char *abilities_find(const toolchain *tools, const char *devices, arena *mem);

#endif
