/* The workers' side of the server: one thread, with one ROUTER socket and one database connection.
 * It also listens for the database's notifications, and expires leases. While the database is away
 * it answers nobody, and the workers keep what they have and ask again. */
#ifndef SERVER_BROKER_BROKER_H
#define SERVER_BROKER_BROKER_H

#include "server/address.h"
#include "server/endings.h"
#include "server/store/queue.h"

typedef struct broker broker;

/* Binds, and puts the real port in `*where`. */
broker *broker_create(address *where, error_info *err);

/* `conninfo` and `board` must outlive the broker. */
bool broker_start(broker *self, const char *conninfo, lease_terms terms, endings *board,
                  error_info *err);

void broker_destroy(broker *self);

#endif
