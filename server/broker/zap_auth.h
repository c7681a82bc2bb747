/* Admits workers by their CURVE keys: the ZAP handler of RFC 27, on the broker's thread. Those at
 * the local endpoint have none, and were admitted by their user. */
#ifndef SERVER_BROKER_ZAP_AUTH_H
#define SERVER_BROKER_ZAP_AUTH_H

#include "server/runtime/metrics.h"
#include "server/store/keys.h"

/* Makes the handler's socket, which the caller closes even if this fails. It must come before
 * `router` is bound: with no handler in place, ZeroMQ admits any key. */
bool zap_auth_open(void **handler, void *context, void *router);

/* Answers the handshakes that are waiting. `db` is NULL while it is away. */
void zap_auth_serve(void *handler, PGconn *db, metrics *counts);

/* Whether a key is good now. The property "User-Id" of a message has its sender's. */
bool zap_auth_admits(PGconn *db, const char *key, bool *is_admitted, error_info *err);

#endif
