/* What the broker's and the workers' ZeroMQ sockets have in common. */
#ifndef COMMON_PROTOCOL_TRANSPORT_H
#define COMMON_PROTOCOL_TRANSPORT_H

#include "common/protocol/wire.h"

#include <zmq.h>

static inline bool transport_set(void *socket, int option, int value)
{
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

/* Bounds a message's size and a handshake's time. False for a NULL socket. */
static inline bool transport_set_limits(void *socket)
{
    int64_t max_size = WIRE_MAX_MESSAGE_BYTES;
    return zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &max_size, sizeof max_size) == 0 &&
           transport_set(socket, ZMQ_HANDSHAKE_IVL, WIRE_HANDSHAKE_SECONDS * 1000);
}

static inline byte_span transport_span(zmq_msg_t *frame)
{
    return (byte_span){zmq_msg_data(frame), zmq_msg_size(frame)};
}

#endif
