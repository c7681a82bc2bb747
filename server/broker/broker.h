/* The workers' side of the server: one thread, with one ROUTER socket and one database connection.
 * It also listens for the database's notifications, and expires leases. While the database is away
 * it answers nobody, and the workers keep what they have and ask again. */
#ifndef SERVER_BROKER_BROKER_H
#define SERVER_BROKER_BROKER_H

#include "server/runtime/job_notify.h"
#include "server/runtime/metrics.h"
#include "server/store/queue.h"

typedef struct broker broker;

typedef struct {
    const char *endpoint, *conninfo;
    lease_terms terms;
    job_notify *notifier;
    metrics *counts;
} broker_plan;

/* Takes over `*listener`, which is bound to the endpoint, and sets it to -1. What the plan points
 * to must outlive the broker. */
broker *broker_start(const broker_plan *plan, int *listener, error_info *err);

/* Where workers of the server's own user need no key. */
const char *broker_local_endpoint(const broker *self);

void broker_destroy(broker *self);

#endif
