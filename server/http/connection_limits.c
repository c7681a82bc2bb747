#include "server/http/connection_limits.h"

#include "common/os/process.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

static const double slowest_bytes_per_second = 16 << 10;

struct visitor {
    LIST_ENTRY(visitor) link;
    int socket;
    double deadline;
    bool is_cut; /* and so no longer in the list */
};

struct connection_limits {
    size_t places;
    double patience;
    metrics *counts;
    pthread_mutex_t lock; /* over the visitors too */
    LIST_HEAD(, visitor) visitors;
    size_t count, waiting;
};

connection_limits *connection_limits_create(size_t places, double patience, metrics *counts)
{
    connection_limits *door = malloc(sizeof *door);
    if (door)
        *door = (connection_limits){places, patience, counts, PTHREAD_MUTEX_INITIALIZER};
    return door;
}

void connection_limits_destroy(connection_limits *door)
{
    free(door);
}

static void forget(connection_limits *door, visitor *guest)
{
    assert(door->count > 0);
    LIST_REMOVE(guest, link);
    door->counts->connections = (int)--door->count;
}

/* The socket stays open until connection_limits_leave, so its number cannot be another
 * connection's. */
static void cut(connection_limits *door, visitor *guest)
{
    shutdown(guest->socket, SHUT_RDWR);
    guest->is_cut = true;
    forget(door, guest);
    door->counts->cut_connections++;
}

static visitor *nearest_to_its_deadline(const connection_limits *door)
{
    visitor *nearest = LIST_FIRST(&door->visitors);
    for (visitor *guest = nearest; guest; guest = LIST_NEXT(guest, link))
        nearest = guest->deadline < nearest->deadline ? guest : nearest;
    return nearest;
}

visitor *connection_limits_enter(connection_limits *door, int socket)
{
    visitor *guest = malloc(sizeof *guest);
    if (!guest) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *guest = (visitor){.socket = socket, .deadline = process_clock() + door->patience};
    pthread_mutex_lock(&door->lock);
    visitor *yielding = door->count >= door->places ? nearest_to_its_deadline(door) : NULL;
    LIST_INSERT_HEAD(&door->visitors, guest, link);
    door->counts->connections = (int)++door->count;
    if (yielding)
        cut(door, isfinite(yielding->deadline) ? yielding : guest);
    pthread_mutex_unlock(&door->lock);
    return guest;
}

void connection_limits_leave(connection_limits *door, visitor *guest)
{
    pthread_mutex_lock(&door->lock);
    if (guest && !guest->is_cut)
        forget(door, guest);
    pthread_mutex_unlock(&door->lock);
    free(guest);
}

static void set_deadline(connection_limits *door, visitor *guest, double deadline)
{
    pthread_mutex_lock(&door->lock);
    if (guest)
        guest->deadline = deadline;
    pthread_mutex_unlock(&door->lock);
}

void connection_limits_await(connection_limits *door, visitor *guest, uint64_t bytes)
{
    set_deadline(door, guest,
                 process_clock() + door->patience + (double)bytes / slowest_bytes_per_second);
}

void connection_limits_credit(connection_limits *door, visitor *guest, uint64_t bytes)
{
    pthread_mutex_lock(&door->lock);
    if (guest)
        guest->deadline += (double)bytes / slowest_bytes_per_second;
    pthread_mutex_unlock(&door->lock);
}

void connection_limits_serve(connection_limits *door, visitor *guest)
{
    set_deadline(door, guest, INFINITY);
}

bool connection_limits_begin_wait(connection_limits *door)
{
    pthread_mutex_lock(&door->lock);
    bool has_room = door->waiting < door->places - door->places / 4;
    door->waiting += has_room;
    pthread_mutex_unlock(&door->lock);
    return has_room;
}

void connection_limits_end_wait(connection_limits *door)
{
    pthread_mutex_lock(&door->lock);
    assert(door->waiting > 0);
    door->waiting--;
    pthread_mutex_unlock(&door->lock);
}

void connection_limits_patrol(connection_limits *door)
{
    double now = process_clock();
    pthread_mutex_lock(&door->lock);
    for (visitor *guest = LIST_FIRST(&door->visitors), *next = NULL; guest; guest = next) {
        next = LIST_NEXT(guest, link);
        if (guest->deadline < now)
            cut(door, guest);
    }
    pthread_mutex_unlock(&door->lock);
}
