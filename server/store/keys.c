#include "server/store/keys.h"

#include <zmq.h>

static bool make_pair(curve_pair *pair, error_info *err)
{
    return zmq_curve_keypair(pair->public_key, pair->secret_key) == 0 ||
           error_set(err, ERROR_SYSTEM, NO_POS, "this build of ZeroMQ has no CURVE");
}

bool keys_of_broker(PGconn *db, curve_pair *pair, error_info *err)
{
    if (!make_pair(pair, err))
        return false;
    PGresult *rows =
        db_query(db,
                 "INSERT INTO broker_key VALUES (true, $1, $2) ON CONFLICT (is_the_one)"
                 " DO UPDATE SET is_the_one = true RETURNING public_key, secret_key",
                 DB_PARAMS(pair->public_key, pair->secret_key), err);
    if (!rows)
        return false;
    snprintf(pair->public_key, sizeof pair->public_key, "%s", db_text(rows, 0, 0));
    snprintf(pair->secret_key, sizeof pair->secret_key, "%s", db_text(rows, 0, 1));
    return db_clear(rows);
}

bool keys_create(PGconn *db, const char *name, worker_key *key, error_info *err)
{
    curve_pair broker;
    if (!keys_of_broker(db, &broker, err) || !make_pair(&key->own, err))
        return false;
    snprintf(key->server_key, sizeof key->server_key, "%s", broker.public_key);
    bool created = false;
    return db_exists(db,
                     "INSERT INTO worker_keys VALUES ($1, $2) ON CONFLICT (name) DO UPDATE"
                     " SET public_key = $2, created_at = now(), revoked_at = NULL"
                     " WHERE worker_keys.revoked_at IS NOT NULL",
                     DB_PARAMS(name, key->own.public_key), &created, err) &&
           (created || error_set(err, ERROR_USAGE, NO_POS,
                                 "there is a key '%s' already; revoke it first", name));
}

bool keys_admits(PGconn *db, const char *public_key, bool *is_admitted, error_info *err)
{
    return db_exists(db, "SELECT FROM worker_keys WHERE public_key = $1 AND revoked_at IS NULL",
                     DB_PARAMS(public_key), is_admitted, err);
}

bool keys_summarize(PGconn *db, credential_summary *credentials, error_info *err)
{
    PGresult *rows = db_query(db,
                              "SELECT EXISTS (SELECT FROM tokens WHERE revoked_at IS NULL),"
                              " EXISTS (SELECT FROM worker_keys WHERE revoked_at IS NULL),"
                              " EXISTS (SELECT FROM tokens),"
                              " EXISTS (SELECT FROM tokens) OR EXISTS (SELECT FROM worker_keys)",
                              NULL, err);
    if (!rows)
        return false;
    *credentials = (credential_summary){db_integer(rows, 0, 0), db_integer(rows, 0, 1),
                                        db_integer(rows, 0, 2), db_integer(rows, 0, 3)};
    return db_clear(rows);
}
