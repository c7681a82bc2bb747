/* Joins connections that were accepted here to an abstract Unix socket. ZeroMQ cannot take over a
 * connection, and tells a ZAP handler too little to find a TCP peer's user, so workers that are
 * admitted by their user reach it this way. One thread calls these. */
#ifndef SERVER_BROKER_RELAY_H
#define SERVER_BROKER_RELAY_H

#include "common/base/error.h"

#include <sys/queue.h>

typedef LIST_HEAD(relay_list, relay) relay_list;

/* Takes `connection`, and copies bytes both ways until either side ends. */
bool relays_add(relay_list *relays, int connection, const char *abstract_name, error_info *err);

typedef enum { RELAYS_ENDED, RELAYS_ALL } relay_choice;
void relays_close(relay_list *relays, relay_choice which);

#endif
