#include "server/broker/endpoints.h"

#include "common/os/log.h"
#include "common/protocol/transport.h"
#include "server/runtime/peer_user.h"
#include "server/store/keys.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#define ABSTRACT_SCHEME "ipc://@"

enum { NAME_RANDOM_BYTES = 16, GREETING_BYTES = 64 };

/* ZMTP 3.1's greeting from a CURVE server (RFC 37). It makes a worker report that it needs a
 * key. */
static const char curve_greeting[GREETING_BYTES] = "\xff\0\0\0\0\0\0\0\0\x7f\x03\x01"
                                                   "CURVE";

static bool refuse_binding(const char *endpoint, error_info *err)
{
    return error_set(err, ERROR_SYSTEM, NO_POS, "cannot listen for workers on %s: %s", endpoint,
                     zmq_strerror(errno));
}

bool endpoints_open(endpoints *self, error_info *err)
{
    uint8_t random[NAME_RANDOM_BYTES];
    char name[2 * NAME_RANDOM_BYTES + 1];
    randombytes_buf(random, sizeof random);
    snprintf(self->local_endpoint, sizeof self->local_endpoint, ABSTRACT_SCHEME "phasecheck-%s",
             sodium_bin2hex(name, sizeof name, random, sizeof random));
    uid_t user = geteuid();
    return (zmq_setsockopt(self->router, ZMQ_IPC_FILTER_UID, &user, sizeof user) == 0 &&
            zmq_bind(self->router, self->local_endpoint) == 0) ||
           refuse_binding(self->local_endpoint, err);
}

/* An endpoint keeps the options that it was bound with, so the local one still asks for no key. */
static bool ask_for_keys(endpoints *self, PGconn *db, error_info *err)
{
    curve_pair own;
    if (!keys_of_broker(db, &own, err))
        return false;
    relays_close(&self->relays, RELAYS_ALL);
    void *router = self->router;
    if (!transport_set(router, ZMQ_CURVE_SERVER, 1) ||
        zmq_setsockopt(router, ZMQ_CURVE_SECRETKEY, own.secret_key, CURVE_KEY_LENGTH + 1) != 0 ||
        !transport_set(router, ZMQ_USE_FD, self->listener) || zmq_bind(router, self->endpoint) != 0)
        return refuse_binding(self->endpoint, err);
    self->listener = -1;
    return true;
}

bool endpoints_review(endpoints *self, PGconn *db, error_info *err)
{
    if (self->listener < 0)
        return true;
    relays_close(&self->relays, RELAYS_ENDED);
    credential_summary credentials;
    return keys_summarize(db, &credentials, err) &&
           (!credentials.has_had_any || ask_for_keys(self, db, err));
}

bool endpoints_accept(endpoints *self, PGconn *db, error_info *err)
{
    if (!endpoints_review(self, db, err))
        return false;
    int connection = self->listener >= 0 ? accept4(self->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
    if (connection < 0)
        return true;
    error_info why_not;
    if (peer_user_is_trusted(connection, &why_not))
        return relays_add(&self->relays, connection, self->local_endpoint + strlen(ABSTRACT_SCHEME),
                          err);
    log_line("refused a worker: with no keys, only the server's user and root may join, and %s",
             why_not.message);
    self->counts->refused_workers++;
    send(connection, curve_greeting, sizeof curve_greeting, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(connection);
    return true;
}

void endpoints_close(endpoints *self)
{
    relays_close(&self->relays, RELAYS_ALL);
    if (self->listener >= 0)
        close(self->listener);
}
