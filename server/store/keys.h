/* The CURVE keys of the servers and the workers. */
#ifndef SERVER_STORE_KEYS_H
#define SERVER_STORE_KEYS_H

#include "common/protocol/worker_key.h"
#include "server/store/postgres/db.h"

/* The servers' pair, which is made when it is first asked for. */
bool keys_of_broker(PGconn *db, curve_pair *pair, error_info *err);

/* A new key for a worker. A name can be used again once it is revoked. */
bool keys_create(PGconn *db, const char *name, worker_key *key, error_info *err);

bool keys_admits(PGconn *db, const char *public_key, bool *is_admitted, error_info *err);

typedef struct {
    bool has_live_token, has_live_key;
    bool has_had_token, has_had_any;
} credential_summary;

bool keys_summarize(PGconn *db, credential_summary *credentials, error_info *err);

#endif
