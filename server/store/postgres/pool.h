/* A fixed number of database connections, opened when needed and shared among threads. */
#ifndef SERVER_STORE_POSTGRES_POOL_H
#define SERVER_STORE_POSTGRES_POOL_H

#include "server/store/postgres/db.h"

typedef struct pool pool;

/* `conninfo` must outlive the pool. NULL if memory is out. */
pool *pool_create(const char *conninfo, size_t size);
void pool_destroy(pool *connections);

/* Whether the database answers. It takes a few seconds at most, and none of the connections. */
bool pool_is_ready(pool *connections, error_info *err);

/* Waits for a free connection. NULL if the database cannot be reached, or has long been stalled. */
PGconn *pool_take(pool *connections, error_info *err);
void pool_give(pool *connections, PGconn *db); /* which may be NULL */

#endif
