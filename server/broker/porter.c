#include "server/broker/porter.h"

#include "common/log.h"

#include <string.h>
#include <zmq.h>

enum { VERSION, REQUEST_ID, DOMAIN, ADDRESS, ROUTING_ID, MECHANISM, CLIENT_KEY, FRAME_COUNT };
enum { FRAME_BYTES = 64, RAW_KEY_BYTES = 32 };

typedef struct {
    char bytes[FRAME_BYTES + 1];
    int size;
} frame;

bool porter_open(porter *self, void *context, void *router, const curve_pair *own)
{
    int on = 1;
    int off = 0;
    self->socket = zmq_socket(context, ZMQ_REP);
    return self->socket && zmq_setsockopt(self->socket, ZMQ_LINGER, &off, sizeof off) == 0 &&
           zmq_bind(self->socket, "inproc://zeromq.zap.01") == 0 &&
           zmq_setsockopt(router, ZMQ_CURVE_SERVER, &on, sizeof on) == 0 &&
           zmq_setsockopt(router, ZMQ_CURVE_SECRETKEY, own->secret_key, CURVE_KEY_LENGTH + 1) ==
               0 &&
           zmq_setsockopt(router, ZMQ_ZAP_DOMAIN, "workers", strlen("workers")) == 0;
}

bool porter_admits(const porter *self, PGconn *db, const char *key, bool *is_admitted,
                   error_info *err)
{
    *is_admitted = strcmp(key, self->local_key) == 0;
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

/* After a 300 the worker tries again, and after a 400 it gives up. */
static const char *judge(const porter *self, PGconn *db, const frame *frames, char *key)
{
    error_info outage; /* which the broker meets, and logs, at its next chore */
    bool is_admitted = false;
    if (frames[CLIENT_KEY].size == RAW_KEY_BYTES &&
        zmq_z85_encode(key, (const uint8_t *)frames[CLIENT_KEY].bytes, RAW_KEY_BYTES) &&
        !porter_admits(self, db, key, &is_admitted, &outage))
        return "300";
    if (is_admitted)
        return "200";
    log_line("refused a worker at %s: its key is unknown or revoked", frames[ADDRESS].bytes);
    self->counts->refused_workers++;
    return "400";
}

void porter_serve(const porter *self, PGconn *db)
{
    for (frame frames[FRAME_COUNT]; self->socket && receive(self->socket, frames);) {
        char key[CURVE_KEY_LENGTH + 1] = "";
        const char *status = judge(self, db, frames, key);
        const char *reply[] = {"1.0", frames[REQUEST_ID].bytes, status, "", key, ""};
        size_t count = sizeof reply / sizeof *reply;
        for (size_t i = 0; i < count; i++)
            zmq_send(self->socket, reply[i], strlen(reply[i]), i + 1 < count ? ZMQ_SNDMORE : 0);
    }
}
