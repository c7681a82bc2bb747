/* The server's local workers. They end when the thread that created the crew does. */
#ifndef SERVER_CREW_H
#define SERVER_CREW_H

#include "common/error.h"

#include <stddef.h>

typedef struct crew crew;

/* Starts `count` copies of the phasecheck-worker that lies beside this program. With `threads` 0
 * they share the cores. `endpoint` must outlive the crew. */
crew *crew_create(size_t count, uint64_t threads, const char *endpoint, error_info *err);

/* Replaces the workers that have died. To be called often. */
void crew_supervise(crew *team);

/* Stops them, which hands their tasks back. */
void crew_destroy(crew *team);

#endif
