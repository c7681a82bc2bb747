/* The workers' side of the server: one thread, with one ROUTER socket and one database connection.
 * It also listens for the database's notifications, and expires leases. While the database is away
 * it answers nobody, and the workers keep what they have and ask again. */
#ifndef SERVER_BROKER_BROKER_H
#define SERVER_BROKER_BROKER_H

#include "common/worker_key.h"
#include "server/endings.h"
#include "server/metrics.h"
#include "server/store/queue.h"

typedef struct broker broker;

typedef struct {
    const char *endpoint, *conninfo;
    lease_terms terms;
    endings *board;
    metrics *counts;
    const curve_pair *own_key; /* NULL if workers need no key */
    const char *local_key;     /* the public key of this server's own workers */
} broker_plan;

/* Takes over `*listener`, which is bound to the endpoint, and sets it to -1. What the plan points
 * to must outlive the broker. */
broker *broker_start(const broker_plan *plan, int *listener, error_info *err);

void broker_destroy(broker *self);

#endif
