/* A worker's connection to its server, which ZeroMQ makes again whenever it is lost. */
#ifndef WORKER_DAEMON_LINK_H
#define WORKER_DAEMON_LINK_H

#include "common/protocol/worker_key.h"

enum { LINK_ID_LENGTH = 16 };

typedef struct {
    void *context, *socket;
    void *monitor; /* becomes readable when a handshake fails */
    bool has_key;
    char id[LINK_ID_LENGTH + 1];
} server_link;

/* `key` may be NULL. Close the link even if this fails. */
bool link_open(server_link *link, const char *endpoint, const worker_key *key, error_info *err);
void link_close(server_link *link);

/* Reads the monitor. False if the server will never admit this worker. */
bool link_check_handshake(const server_link *link, error_info *err);

#endif
