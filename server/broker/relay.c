#include "server/broker/relay.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10 };

/* Each direction has a thread, so that a side which does not read holds up only what goes to it. */
typedef struct {
    int from, to;
    pthread_t thread;
    bool started;
    atomic_bool ended;
} direction;

typedef struct relay {
    LIST_ENTRY(relay) link;
    direction ways[2];
} relay;

static bool send_all(int to, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(to, bytes + done, size - done, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

static void *copy(void *context)
{
    direction *way = context;
    char chunk[CHUNK_BYTES];
    ssize_t size = 0;
    do {
        size = TEMP_FAILURE_RETRY(recv(way->from, chunk, sizeof chunk, 0));
    } while (size > 0 && send_all(way->to, chunk, (size_t)size));
    shutdown(way->to, SHUT_WR);
    way->ended = true;
    return NULL;
}

static void destroy(relay *self)
{
    LIST_REMOVE(self, link);
    for (size_t i = 0; i < 2; i++)
        shutdown(self->ways[i].from, SHUT_RDWR);
    for (size_t i = 0; i < 2; i++)
        if (self->ways[i].started)
            pthread_join(self->ways[i].thread, NULL);
    for (size_t i = 0; i < 2; i++)
        close(self->ways[i].from);
    free(self);
}

static bool connect_abstract(int inner, const char *name)
{
    struct sockaddr_un target = {.sun_family = AF_UNIX};
    snprintf(target.sun_path + 1, sizeof target.sun_path - 1, "%s", name);
    size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
    return connect(inner, (struct sockaddr *)&target, (socklen_t)size) == 0;
}

static bool start(direction *way)
{
    errno = pthread_create(&way->thread, NULL, copy, way);
    way->started = errno == 0;
    return way->started;
}

bool relays_add(relay_list *relays, int connection, const char *abstract_name, error_info *err)
{
    relay *self = calloc(1, sizeof *self);
    int inner = self ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    if (inner < 0) {
        error_set(err, ERROR_SYSTEM, NO_POS, "cannot take a worker's connection: %m");
        free(self);
        close(connection);
        return false;
    }
    self->ways[0].from = self->ways[1].to = connection;
    self->ways[1].from = self->ways[0].to = inner;
    LIST_INSERT_HEAD(relays, self, link);
    if (setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
        connect_abstract(inner, abstract_name) && start(&self->ways[0]) && start(&self->ways[1]))
        return true;
    error_set(err, ERROR_SYSTEM, NO_POS, "cannot take a worker's connection: %m");
    destroy(self);
    return false;
}

void relays_close(relay_list *relays, relay_choice which)
{
    for (relay *each = LIST_FIRST(relays), *next = NULL; each; each = next) {
        next = LIST_NEXT(each, link);
        if (which == RELAYS_ALL || (each->ways[0].ended && each->ways[1].ended))
            destroy(each);
    }
}
