#include "worker/daemon/link.h"

#include "common/protocol/transport.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

enum { LINGER_MS = 500, CONNECT_MS = 3000 };

static bool set_key(void *socket, int option, const char *key)
{
    return zmq_setsockopt(socket, option, key, CURVE_KEY_LENGTH + 1) == 0;
}

static bool watch_handshakes(server_link *link)
{
    static const char address[] = "inproc://handshakes";
    link->monitor = zmq_socket(link->context, ZMQ_PAIR);
    return link->monitor &&
           zmq_socket_monitor(link->socket, address,
                              ZMQ_EVENT_HANDSHAKE_FAILED_AUTH |
                                  ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL) == 0 &&
           zmq_connect(link->monitor, address) == 0;
}

bool link_open(server_link *link, const char *endpoint, const worker_key *key, error_info *err)
{
    uint8_t random[LINK_ID_LENGTH / 2];
    randombytes_buf(random, sizeof random);
    *link = (server_link){.context = zmq_ctx_new(), .has_key = key != NULL};
    sodium_bin2hex(link->id, sizeof link->id, random, sizeof random);
    void *socket = link->socket = zmq_socket(link->context, ZMQ_DEALER);
    /* A SYNC is out of date within seconds, so none is queued while the server is away. ZeroMQ's
     * heartbeat detects a connection that was lost without being closed. */
    bool ok = transport_set_limits(socket) &&
              zmq_setsockopt(socket, ZMQ_ROUTING_ID, link->id, LINK_ID_LENGTH) == 0 &&
              transport_set(socket, ZMQ_IMMEDIATE, 1) && transport_set(socket, ZMQ_SNDHWM, 4) &&
              transport_set(socket, ZMQ_LINGER, LINGER_MS) &&
              transport_set(socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL) &&
              transport_set(socket, ZMQ_CONNECT_TIMEOUT, CONNECT_MS) &&
              transport_set(socket, ZMQ_HEARTBEAT_IVL, 5000) &&
              transport_set(socket, ZMQ_HEARTBEAT_TIMEOUT, 60000) &&
              (!key || (set_key(socket, ZMQ_CURVE_SERVERKEY, key->server_key) &&
                        set_key(socket, ZMQ_CURVE_PUBLICKEY, key->own.public_key) &&
                        set_key(socket, ZMQ_CURVE_SECRETKEY, key->own.secret_key))) &&
              watch_handshakes(link) && zmq_connect(socket, endpoint) == 0;
    return ok || error_set(err, ERROR_USAGE, NO_POS, "cannot connect to %s: %s", endpoint,
                           zmq_strerror(errno));
}

void link_close(server_link *link)
{
    zmq_socket_monitor(link->socket, NULL, 0); /* ZeroMQ refuses NULL with an error. */
    zmq_close(link->socket);
    zmq_close(link->monitor);
    zmq_ctx_term(link->context);
}

bool link_check_handshake(const server_link *link, error_info *err)
{
    /* An event is a 16-bit kind and a 32-bit value, and then a frame with the endpoint. */
    char event[sizeof(uint16_t) + sizeof(uint32_t)] = {0};
    char endpoint[1];
    if (zmq_recv(link->monitor, event, sizeof event, ZMQ_DONTWAIT) < 0)
        return true;
    zmq_recv(link->monitor, endpoint, sizeof endpoint, ZMQ_DONTWAIT);
    uint16_t kind = 0;
    uint32_t value = 0;
    memcpy(&kind, event, sizeof kind);
    memcpy(&value, event + sizeof kind, sizeof value);
    if (kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH)
        return error_set(err, ERROR_USAGE, NO_POS,
                         "the server refused this worker: its key is unknown or revoked");
    if (value != ZMQ_PROTOCOL_ERROR_ZMTP_MECHANISM_MISMATCH)
        return error_set(err, ERROR_SYSTEM, NO_POS,
                         "the handshake failed; is --server a server's --broker?");
    return error_set(err, ERROR_USAGE, NO_POS, "%s",
                     link->has_key ? "the server has no keys, so this one is not from its database"
                                   : "the server refused this worker: it needs --key, from "
                                     "`phasecheck-server key create`");
}
