/* The two endpoints of the broker's socket. Only the broker's thread uses them.
 *
 * The local endpoint is a Unix socket for the server's own user and its workers. The TCP port asks
 * for a CURVE key once the database has had a token or key. Until then its connections are accepted
 * here, and those of the server's user and of root are relayed to the local endpoint. */
#ifndef SERVER_BROKER_ENDPOINTS_H
#define SERVER_BROKER_ENDPOINTS_H

#include "server/broker/relay.h"
#include "server/config/address.h"
#include "server/runtime/metrics.h"
#include "server/store/postgres/db.h"

typedef struct {
    void *router;
    const char *endpoint; /* of the TCP port */
    int listener;         /* -1 once the router has it, and asks for keys */
    metrics *counts;
    char local_endpoint[ADDRESS_URL_BYTES];
    relay_list relays;
} endpoints;

/* Binds the local endpoint. The members before `local_endpoint` must be set. */
bool endpoints_open(endpoints *self, error_info *err);

/* Starts to ask for keys if the database has its first credential, and cuts off the workers that
 * came to the port without one. To be called often. */
bool endpoints_review(endpoints *self, PGconn *db, error_info *err);

/* Reviews, and then admits or refuses one connection that waits at `listener`. */
bool endpoints_accept(endpoints *self, PGconn *db, error_info *err);

void endpoints_close(endpoints *self);

#endif
