/* Admits workers by their CURVE keys: the ZAP handler of RFC 27, on the broker's thread. Those at
 * the local endpoint have none, and were admitted by their user. */
#ifndef SERVER_BROKER_PORTER_H
#define SERVER_BROKER_PORTER_H

#include "server/metrics.h"
#include "server/store/keys.h"

typedef struct {
    void *socket;
    metrics *counts;
} porter;

/* This must come before `router` is bound: with no handler in place, ZeroMQ admits any key. */
bool porter_open(porter *self, void *context, void *router);

/* Answers the handshakes that are waiting. `db` is NULL while it is away. */
void porter_serve(const porter *self, PGconn *db);

/* Whether a key is good now. The property "User-Id" of a message has its sender's. */
bool porter_admits(PGconn *db, const char *key, bool *is_admitted, error_info *err);

#endif
