/* Admits workers by their CURVE keys: the ZAP handler of RFC 27, on the broker's thread. */
#ifndef SERVER_BROKER_PORTER_H
#define SERVER_BROKER_PORTER_H

#include "server/metrics.h"
#include "server/store/keys.h"

typedef struct {
    void *socket;          /* NULL if workers need no key */
    const char *local_key; /* the public key of this server's own workers */
    metrics *counts;
} porter;

/* Makes `router` ask for keys. Without a handler in place first, ZeroMQ would admit any key. */
bool porter_open(porter *self, void *context, void *router, const curve_pair *own);

/* Answers the handshakes that are waiting. `db` is NULL while it is away. */
void porter_serve(const porter *self, PGconn *db);

/* Whether a key is good now. The property "User-Id" of a message has its sender's. */
bool porter_admits(const porter *self, PGconn *db, const char *key, bool *is_admitted,
                   error_info *err);

#endif
