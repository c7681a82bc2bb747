/* The compilers that a worker has, and what tells them from any others in the key for reuse. */
#ifndef WORKER_NODE_TOOLCHAIN_H
#define WORKER_NODE_TOOLCHAIN_H

#include "common/arena.h"

#include <stdint.h>

enum { TOOLCHAIN_TEXT_BYTES = 2048, TOOLCHAIN_STAMP_BYTES = 16 };

/* Zeroed, it has nothing. */
typedef struct {
    char abilities[64];                   /* each after a newline, as common/task.h names them */
    char versions[TOOLCHAIN_TEXT_BYTES];  /* a wire_sync's `compilers`, or empty */
    uint8_t stamp[TOOLCHAIN_STAMP_BYTES]; /* of the programs' places, sizes and times */
    double retry_at;                      /* if one could not be started; or else 0 */
} toolchain;

/* Looks at the programs' files, and runs them only if there is news. Gives whether a task could now
 * end otherwise than at the last call. */
bool toolchain_refresh(toolchain *tools, arena *scratch);

#endif
