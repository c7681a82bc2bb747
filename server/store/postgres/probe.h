/* Asks the database every second whether it answers, on a thread and a connection of its own. A
 * stalled database keeps its connections open, so a thread that is inside libpq would wait for
 * ever; others ask the probe first. */
#ifndef SERVER_STORE_POSTGRES_PROBE_H
#define SERVER_STORE_POSTGRES_PROBE_H

#include "common/base/error.h"

typedef struct db_probe db_probe;

/* `conninfo` must outlive the probe. NULL if memory or threads are out. */
db_probe *probe_start(const char *conninfo);
void probe_stop(db_probe *probe);

/* Whether a query that is sent from now on is answered within a few seconds. */
bool probe_is_ready(db_probe *probe, error_info *err);

/* False, without waiting, if the database has been silent for so long that a query would hang. */
bool probe_is_responsive(db_probe *probe, error_info *err);

#endif
