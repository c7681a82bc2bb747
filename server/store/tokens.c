#include "server/store/tokens.h"

#include "server/store/jobs.h"

#include <sodium.h>
#include <string.h>

static const char *const role_names[] = {"none", "read", "submit", "admin"};

token_role tokens_role_named(const char *name)
{
    token_role role = ROLE_ADMIN;
    while (role > ROLE_NONE && strcmp(role_names[role], name) != 0)
        role--;
    return role;
}

const char *tokens_role_name(token_role role)
{
    return role_names[role];
}

/* The secret is hashed here, so that not even the database's log of statements can show it. */
static void bind_hash(db_params *params, const char *secret, uint8_t hash[DB_HASH_BYTES])
{
    crypto_hash_sha256(hash, (const uint8_t *)secret, strlen(secret));
    db_bind_bytes(params, hash, DB_HASH_BYTES);
}

static const char create_sql[] =
    "INSERT INTO tokens"
    "   (name, hash, role, rate, max_queued, max_stored_mib, max_priority, is_reader, team)"
    " SELECT $1, $9, $2, $3, $4, $5, $6, $7, coalesce($8,"
    "   (SELECT team FROM tokens WHERE name = $1 ORDER BY created_at DESC LIMIT 1),"
    "   '" DEFAULT_TEAM "')"
    " WHERE NOT EXISTS (SELECT FROM tokens WHERE name = $1 AND revoked_at IS NULL)"
    " ON CONFLICT (name, team) DO UPDATE SET hash = $9, role = $2, rate = $3, max_queued = $4,"
    "   max_stored_mib = $5, max_priority = $6, is_reader = $7, created_at = now(),"
    "   revoked_at = NULL WHERE tokens.revoked_at IS NOT NULL";

bool tokens_create(PGconn *db, const token *wanted, char secret[TOKEN_SECRET_BYTES],
                   error_info *err)
{
    uint8_t random[32];
    uint8_t hash[DB_HASH_BYTES];
    randombytes_buf(random, sizeof random);
    /* The prefix lets a scanner for leaked secrets recognise a token. */
    sodium_bin2hex(stpcpy(secret, "pck_"), 2 * sizeof random + 1, random, sizeof random);
    const token_limits *limits = &wanted->limits;
    db_params *params =
        DB_PARAMS(wanted->name, role_names[wanted->role], DB_INT(limits->rate),
                  DB_INT(limits->queued), DB_INT(limits->stored_mib), DB_INT(limits->priority),
                  DB_INT(wanted->is_reader), wanted->team[0] ? wanted->team : NULL);
    bind_hash(params, secret, hash);
    bool created = false;
    return db_exists(db, create_sql, params, &created, err) &&
           (created || error_set(err, ERROR_USAGE, NO_POS,
                                 "there is a token '%s' already; revoke it first", wanted->name));
}

static const char identify_sql[] =
    "SELECT number, name, team, role, is_reader, rate, max_queued, max_stored_mib, max_priority"
    "   FROM tokens WHERE hash = $1 AND revoked_at IS NULL"
    " UNION ALL SELECT 0, '', '" DEFAULT_TEAM "', 'admin', true, 0, 0, 0, $2::int4"
    "   WHERE (SELECT min(number) FROM tokens) IS NULL";

static void read_token(const PGresult *rows, token *holder)
{
    enum { NUMBER, NAME, TEAM, ROLE, IS_READER, RATE, QUEUED, STORED_MIB, PRIORITY };
    holder->number = (int32_t)db_integer(rows, 0, NUMBER);
    snprintf(holder->name, sizeof holder->name, "%s", db_text(rows, 0, NAME));
    snprintf(holder->team, sizeof holder->team, "%s", db_text(rows, 0, TEAM));
    holder->role = tokens_role_named(db_text(rows, 0, ROLE));
    holder->is_reader = db_integer(rows, 0, IS_READER);
    holder->limits = (token_limits){
        (uint64_t)db_integer(rows, 0, RATE), (uint64_t)db_integer(rows, 0, QUEUED),
        (uint64_t)db_integer(rows, 0, STORED_MIB), (uint64_t)db_integer(rows, 0, PRIORITY)};
}

bool tokens_identify(PGconn *db, const char *secret, token *holder, error_info *err)
{
    uint8_t hash[DB_HASH_BYTES];
    db_params params = {.is_routine = true};
    bind_hash(&params, secret ? secret : "", hash);
    db_bind_integer(&params, JOB_MOST_PRIORITY);
    PGresult *rows = db_query(db, identify_sql, &params, err);
    *holder = (token){.role = ROLE_NONE};
    if (PQntuples(rows) > 0)
        read_token(rows, holder);
    return db_clear(rows);
}
