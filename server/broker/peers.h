/* The workers that this server has heard from lately. It is only a cache. */
#ifndef SERVER_BROKER_PEERS_H
#define SERVER_BROKER_PEERS_H

#include "common/base/bytes.h"
#include "common/protocol/worker_key.h"

#include <sys/queue.h>

enum { PEER_ID_BYTES = 64 };

typedef struct peer {
    LIST_ENTRY(peer) link;
    char id[PEER_ID_BYTES + 1];
    char key[CURVE_KEY_LENGTH + 1]; /* that was good at `key_checked_at` */
    double heard_at, recorded_at, key_checked_at;
    bool wants_work; /* it asked for tasks, got none, and has not been woken since */
} peer;

typedef LIST_HEAD(peer_list, peer) peer_list;

/* Finds or adds the peer with this routing id. NULL if the id is not short printable text, or if
 * memory is out. */
peer *peers_get(peer_list *peers, byte_span id);

void peers_drop_silent(peer_list *peers, double since);

#endif
