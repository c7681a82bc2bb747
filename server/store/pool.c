#include "server/store/pool.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

struct pool {
    const char *conninfo;
    pthread_mutex_t lock;
    pthread_cond_t returned;
    size_t free_count;
    PGconn *free[]; /* a stack, with NULL for one that is not open */
};

pool *pool_create(const char *conninfo, size_t size)
{
    pool *connections = calloc(1, sizeof *connections + size * sizeof(PGconn *));
    if (connections) {
        connections->conninfo = conninfo;
        connections->free_count = size;
        pthread_mutex_init(&connections->lock, NULL);
        pthread_cond_init(&connections->returned, NULL);
    }
    return connections;
}

void pool_destroy(pool *connections)
{
    if (!connections)
        return;
    for (size_t i = 0; i < connections->free_count; i++)
        PQfinish(connections->free[i]);
    pthread_mutex_destroy(&connections->lock);
    pthread_cond_destroy(&connections->returned);
    free(connections);
}

static void push(pool *connections, PGconn *db)
{
    pthread_mutex_lock(&connections->lock);
    connections->free[connections->free_count++] = db;
    pthread_cond_signal(&connections->returned);
    pthread_mutex_unlock(&connections->lock);
}

/* The only thing that PostgreSQL says to an idle connection is goodbye. */
static bool is_usable(const PGconn *db)
{
    struct pollfd socket = {.fd = PQsocket(db), .events = POLLIN};
    return PQtransactionStatus(db) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

PGconn *pool_take(pool *connections, error_info *err)
{
    pthread_mutex_lock(&connections->lock);
    while (connections->free_count == 0)
        pthread_cond_wait(&connections->returned, &connections->lock);
    PGconn *db = connections->free[--connections->free_count];
    pthread_mutex_unlock(&connections->lock);
    if (db && is_usable(db))
        return db;
    PQfinish(db);
    db = db_connect(connections->conninfo, err);
    if (!db)
        push(connections, NULL);
    return db;
}

void pool_give(pool *connections, PGconn *db)
{
    if (db)
        push(connections, db);
}
