/* Brings a database's schema up to this build's, from the numbered files in sql/. */
#ifndef SERVER_STORE_POSTGRES_MIGRATE_H
#define SERVER_STORE_POSTGRES_MIGRATE_H

#include "server/store/postgres/db.h"

/* All or nothing, and safe for several servers at once. Refuses a schema newer than its own. */
bool migrate_database(PGconn *db, error_info *err);

#endif
