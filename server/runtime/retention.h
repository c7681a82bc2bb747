/* A thread that deletes the jobs that are past their time, and frees the content that nothing
 * refers to. Every server of a database may run one. */
#ifndef SERVER_RUNTIME_RETENTION_H
#define SERVER_RUNTIME_RETENTION_H

#include "server/store/postgres/pool.h"

typedef struct retention retention;

/* With `keep_days` 0, jobs are kept for ever. */
retention *retention_start(pool *connections, uint64_t keep_days, error_info *err);
void retention_stop(retention *self);

#endif
