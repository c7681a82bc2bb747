/* Stores what workers report. A report counts only if its lease is the task's latest, and storing
 * it takes the task off the queue in the same transaction: so a task has exactly one set of
 * results, however late or often they arrive. */
#ifndef SERVER_STORE_REPORTS_H
#define SERVER_STORE_REPORTS_H

#include "common/protocol/wire.h"
#include "server/store/postgres/db.h"

/* Sorts `reports`. `worker` gives the build and compilers that made them. On success each report is
 * on disk, or was dropped because its lease is stale or parts of it were lost. In the last case its
 * task runs again. `mem` is for scratch. */
bool reports_store(PGconn *db, wire_report *reports, size_t count, const wire_sync *worker,
                   arena *mem, error_info *err);

#endif
