/* The compilers that a worker has, and their identities, which are part of the key for reuse. */
#ifndef WORKER_DAEMON_TOOLCHAIN_H
#define WORKER_DAEMON_TOOLCHAIN_H

#include "common/base/arena.h"

#include <stdint.h>

enum { TOOLCHAIN_TEXT_BYTES = 2048, TOOLCHAIN_LIBRARIES_BYTES = 16 << 10 };

/* A hash of some files' places, sizes and times. */
typedef struct {
    uint8_t bytes[16];
} file_stamp;

/* Zeroed, it has nothing. */
typedef struct {
    char abilities[64]; /* each after a newline, as common/protocol/task.h names them */
    char versions[TOOLCHAIN_TEXT_BYTES];       /* a wire_sync's `compilers`, or empty */
    char libraries[TOOLCHAIN_LIBRARIES_BYTES]; /* that they load, each ending in a NUL */
    file_stamp files;   /* of the programs, their libraries and clang's header */
    file_stamp folders; /* in which a new library could take the place of one of those */
    double retry_at;    /* if one could not be started; or else 0 */
} toolchain;

/* Checks the compilers' files, and runs the compilers only if one has changed or failed to start.
 * Returns whether they differ from those of the last call. */
bool toolchain_refresh(toolchain *tools, arena *scratch);

#endif
