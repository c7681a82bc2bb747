#include "server/http/connection_limits.h"

#include "common/os/process.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

static const double slowest_bytes_per_second = 16 << 10;

struct tracked_client {
    LIST_ENTRY(tracked_client) link;
    int socket;
    double deadline;
    bool is_cut; /* and so no longer in the list */
};

struct connection_limits {
    size_t places;
    double patience;
    metrics *counts;
    pthread_mutex_t lock; /* over the visitors too */
    LIST_HEAD(, tracked_client) clients;
    size_t count, waiting;
};

connection_limits *connection_limits_create(arena *mem, size_t places, double patience,
                                            metrics *counts)
{
    connection_limits *limiter = ARENA_NEW(mem, connection_limits, 1);
    if (limiter)
        *limiter = (connection_limits){places, patience, counts, PTHREAD_MUTEX_INITIALIZER};
    return limiter;
}

static void forget(connection_limits *limiter, tracked_client *client)
{
    assert(limiter->count > 0);
    LIST_REMOVE(client, link);
    limiter->counts->connections = (int)--limiter->count;
}

/* The socket stays open until connection_limits_leave, so its number cannot be another
 * connection's. */
static void cut(connection_limits *limiter, tracked_client *client)
{
    shutdown(client->socket, SHUT_RDWR);
    client->is_cut = true;
    forget(limiter, client);
    limiter->counts->cut_connections++;
}

static tracked_client *nearest_to_its_deadline(const connection_limits *limiter)
{
    tracked_client *nearest = LIST_FIRST(&limiter->clients);
    for (tracked_client *client = nearest; client; client = LIST_NEXT(client, link))
        nearest = client->deadline < nearest->deadline ? client : nearest;
    return nearest;
}

tracked_client *connection_limits_enter(connection_limits *limiter, int socket)
{
    tracked_client *client = malloc(sizeof *client);
    if (!client) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *client = (tracked_client){.socket = socket, .deadline = process_clock() + limiter->patience};
    pthread_mutex_lock(&limiter->lock);
    tracked_client *evicted =
        limiter->count >= limiter->places ? nearest_to_its_deadline(limiter) : NULL;
    LIST_INSERT_HEAD(&limiter->clients, client, link);
    limiter->counts->connections = (int)++limiter->count;
    if (evicted)
        cut(limiter, isfinite(evicted->deadline) ? evicted : client);
    pthread_mutex_unlock(&limiter->lock);
    return client;
}

void connection_limits_leave(connection_limits *limiter, tracked_client *client)
{
    pthread_mutex_lock(&limiter->lock);
    if (client && !client->is_cut)
        forget(limiter, client);
    pthread_mutex_unlock(&limiter->lock);
    free(client);
}

static void set_deadline(connection_limits *limiter, tracked_client *client, double deadline)
{
    pthread_mutex_lock(&limiter->lock);
    if (client)
        client->deadline = deadline;
    pthread_mutex_unlock(&limiter->lock);
}

void connection_limits_await(connection_limits *limiter, tracked_client *client, uint64_t bytes)
{
    set_deadline(limiter, client,
                 process_clock() + limiter->patience + (double)bytes / slowest_bytes_per_second);
}

void connection_limits_credit(connection_limits *limiter, tracked_client *client, uint64_t bytes)
{
    pthread_mutex_lock(&limiter->lock);
    if (client)
        client->deadline += (double)bytes / slowest_bytes_per_second;
    pthread_mutex_unlock(&limiter->lock);
}

void connection_limits_serve(connection_limits *limiter, tracked_client *client)
{
    set_deadline(limiter, client, INFINITY);
}

bool connection_limits_begin_wait(connection_limits *limiter)
{
    pthread_mutex_lock(&limiter->lock);
    bool has_room = limiter->waiting < limiter->places - limiter->places / 4;
    limiter->waiting += has_room;
    pthread_mutex_unlock(&limiter->lock);
    return has_room;
}

void connection_limits_end_wait(connection_limits *limiter)
{
    pthread_mutex_lock(&limiter->lock);
    assert(limiter->waiting > 0);
    limiter->waiting--;
    pthread_mutex_unlock(&limiter->lock);
}

void connection_limits_close_overdue(connection_limits *limiter)
{
    double now = process_clock();
    pthread_mutex_lock(&limiter->lock);
    for (tracked_client *client = LIST_FIRST(&limiter->clients), *next = NULL; client;
         client = next) {
        next = LIST_NEXT(client, link);
        if (client->deadline < now)
            cut(limiter, client);
    }
    pthread_mutex_unlock(&limiter->lock);
}
