#include "server/store/postgres/pool.h"

#include "server/store/postgres/probe.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

/* Connections are handed over in order, so that no request waits while later ones are served. */
typedef struct waiter {
    STAILQ_ENTRY(waiter) link;
    pthread_cond_t served;
    bool is_served;
    PGconn *db;
} waiter;

struct pool {
    const char *conninfo;
    db_probe *probe;
    pthread_mutex_t lock;
    STAILQ_HEAD(, waiter) waiters;
    size_t free_count;
    PGconn *free[]; /* a stack, with NULL for one that is not open */
};

pool *pool_create(const char *conninfo, size_t size)
{
    pool *connections = calloc(1, sizeof *connections + size * sizeof(PGconn *));
    if (!connections || !(connections->probe = probe_start(conninfo))) {
        free(connections);
        return NULL;
    }
    connections->conninfo = conninfo;
    connections->free_count = size;
    pthread_mutex_init(&connections->lock, NULL);
    STAILQ_INIT(&connections->waiters);
    return connections;
}

void pool_destroy(pool *connections)
{
    if (!connections)
        return;
    probe_stop(connections->probe);
    for (size_t i = 0; i < connections->free_count; i++)
        PQfinish(connections->free[i]);
    pthread_mutex_destroy(&connections->lock);
    free(connections);
}

static void push(pool *connections, PGconn *db)
{
    pthread_mutex_lock(&connections->lock);
    waiter *first = STAILQ_FIRST(&connections->waiters);
    if (first) {
        STAILQ_REMOVE_HEAD(&connections->waiters, link);
        first->db = db;
        first->is_served = true;
        pthread_cond_signal(&first->served);
    } else {
        connections->free[connections->free_count++] = db;
    }
    pthread_mutex_unlock(&connections->lock);
}

/* PostgreSQL writes to an idle connection only to close it, so one that is readable is dead. */
static bool is_usable(const PGconn *db)
{
    struct pollfd socket = {.fd = PQsocket(db), .events = POLLIN};
    return PQtransactionStatus(db) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

static PGconn *pop(pool *connections)
{
    waiter self = {.served = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&connections->lock);
    self.is_served = connections->free_count > 0;
    if (self.is_served)
        self.db = connections->free[--connections->free_count];
    else
        STAILQ_INSERT_TAIL(&connections->waiters, &self, link);
    while (!self.is_served)
        pthread_cond_wait(&self.served, &connections->lock);
    pthread_mutex_unlock(&connections->lock);
    pthread_cond_destroy(&self.served);
    return self.db;
}

bool pool_is_ready(pool *connections, error_info *err)
{
    return probe_is_ready(connections->probe, err);
}

PGconn *pool_take(pool *connections, error_info *err)
{
    if (!probe_is_responsive(connections->probe, err))
        return NULL;
    PGconn *db = pop(connections);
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
    if (!db)
        return;
    bool is_kept = !db_has_grown(db);
    if (!is_kept)
        PQfinish(db);
    push(connections, is_kept ? db : NULL);
}
