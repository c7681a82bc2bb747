#include "server/broker/zap_auth.h"

#include "common/os/log.h"
#include "common/protocol/transport.h"

#include <string.h>

enum { VERSION, REQUEST_ID, DOMAIN, ADDRESS, ROUTING_ID, MECHANISM, CLIENT_KEY, FRAME_COUNT };
enum { FRAME_BYTES = 64, RAW_KEY_BYTES = 32 };

/* The user id of a worker at the local endpoint. It is too short to be mistaken for a key. */
static const char local_user[] = "local";

typedef struct {
    char bytes[FRAME_BYTES + 1];
    int size;
} frame;

bool zap_auth_open(void **handler, void *context, void *router)
{
    *handler = zmq_socket(context, ZMQ_REP);
    return transport_set(*handler, ZMQ_LINGER, 0) &&
           zmq_bind(*handler, "inproc://zeromq.zap.01") == 0 &&
           zmq_setsockopt(router, ZMQ_ZAP_DOMAIN, "workers", strlen("workers")) == 0;
}

bool zap_auth_admits(PGconn *db, const char *key, bool *is_admitted, error_info *err)
{
    *is_admitted = strcmp(key, local_user) == 0;
    return *is_admitted || (db && keys_admits(db, key, is_admitted, err));
}

static bool receive(void *socket, frame frames[FRAME_COUNT])
{
    memset(frames, 0, FRAME_COUNT * sizeof *frames);
    int more = 1;
    for (size_t i = 0, size = sizeof more; more; i += i + 1 < FRAME_COUNT) {
        frames[i].size = zmq_recv(socket, frames[i].bytes, FRAME_BYTES, ZMQ_DONTWAIT);
        if (frames[i].size < 0 || zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &size) != 0)
            return false;
    }
    return true;
}

/* The ZAP status. After a 300 the worker tries again, and after a 400 it gives up. */
static const char *choose_status(PGconn *db, metrics *counts, const frame *frames, char *key)
{
    if (strcmp(frames[MECHANISM].bytes, "NULL") == 0) {
        memcpy(key, local_user, sizeof local_user);
        return "200";
    }
    error_info outage; /* not logged here, since the broker's next query fails too */
    bool is_admitted = false;
    if (frames[CLIENT_KEY].size == RAW_KEY_BYTES &&
        zmq_z85_encode(key, (const uint8_t *)frames[CLIENT_KEY].bytes, RAW_KEY_BYTES) &&
        !zap_auth_admits(db, key, &is_admitted, &outage))
        return "300";
    if (is_admitted)
        return "200";
    log_line("refused a worker at %s: its key is unknown or revoked", frames[ADDRESS].bytes);
    counts->refused_workers++;
    return "400";
}

void zap_auth_serve(void *handler, PGconn *db, metrics *counts)
{
    for (frame frames[FRAME_COUNT]; receive(handler, frames);) {
        char key[CURVE_KEY_LENGTH + 1] = "";
        const char *status = choose_status(db, counts, frames, key);
        const char *reply[] = {"1.0", frames[REQUEST_ID].bytes, status, "", key, ""};
        size_t count = sizeof reply / sizeof *reply;
        for (size_t i = 0; i < count; i++)
            zmq_send(handler, reply[i], strlen(reply[i]), i + 1 < count ? ZMQ_SNDMORE : 0);
    }
}
