/* The workers that are connected to any server of this database. The table shows which tasks no
 * worker can run. Leases do not depend on it. */
#ifndef SERVER_STORE_WORKERS_H
#define SERVER_STORE_WORKERS_H

#include "common/protocol/wire.h"
#include "server/store/postgres/db.h"

/* Records a worker as it describes itself, or removes it if it is leaving. */
bool workers_record(PGconn *db, const char *id, const wire_sync *sync, size_t held,
                    error_info *err);

bool workers_drop_silent(PGconn *db, uint32_t seconds, error_info *err);

/* Appends {"workers": [...], "queued": tasks not yet done} to `out`. */
bool workers_list(PGconn *db, byte_buffer *out, error_info *err);

#endif
