/* The server's local workers. They end when the thread that started them does. */
#ifndef SERVER_RUNTIME_LOCAL_WORKERS_H
#define SERVER_RUNTIME_LOCAL_WORKERS_H

#include "server/config/settings.h"

typedef struct local_workers local_workers;

/* Starts copies of the phasecheck-worker that lies beside this program. */
local_workers *local_workers_create(const settings *config, const char *endpoint, error_info *err);

/* Replaces the workers that have died. To be called often. */
void local_workers_supervise(local_workers *self);

/* Lets them finish what they are running, and hand the rest back. */
void local_workers_destroy(local_workers *self);

#endif
