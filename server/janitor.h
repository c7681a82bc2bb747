/* A thread that deletes the jobs that are past their time, and frees the content that nothing
 * refers to. Every server of a database may run one. */
#ifndef SERVER_JANITOR_H
#define SERVER_JANITOR_H

#include "server/store/pool.h"

typedef struct janitor janitor;

/* With `keep_days` 0, jobs are kept for ever. */
janitor *janitor_start(pool *connections, uint64_t keep_days, error_info *err);
void janitor_stop(janitor *self);

#endif
