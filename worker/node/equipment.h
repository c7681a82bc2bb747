/* What a worker can do besides litmus tests and SPIR-V. */
#ifndef WORKER_NODE_EQUIPMENT_H
#define WORKER_NODE_EQUIPMENT_H

#include "worker/node/toolchain.h"

#define EQUIPMENT_FLAG "--list-devices"

enum { EQUIPMENT_TEXT_BYTES = 4096 };

/* The names of the OpenCL devices, one on each line; empty if PHASECHECK_DEVICES is `none`. They
 * are asked for in another process, so that no driver is loaded into the worker. If there are
 * none, the log says why. */
void equipment_find_devices(char names[EQUIPMENT_TEXT_BYTES]);
int equipment_main(const char *folder); /* of that process */

/* Likewise in lines, as common/protocol/task.h names needs. NULL if memory is out. */
const char *equipment_abilities(const toolchain *tools, const char *devices, arena *mem);

#endif
