/* Making, listing and revoking tokens and workers' keys. */
#include "server/admin/admin.h"
#include "server/store/keys.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define STATE_SQL "coalesce('revoked ' || revoked_at::date, 'since ' || created_at::date)"

static bool check_name(const char *name, const char *what, error_info *err)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-");
    return (length > 0 && length <= TOKEN_NAME_BYTES && !name[length]) ||
           error_set(err, ERROR_USAGE, NO_POS,
                     "%s is 1 to %d letters, digits, '.', '_', '@' and '-'", what,
                     TOKEN_NAME_BYTES);
}

static bool create_token(const admin_session *session, error_info *err)
{
    const settings *config = session->config;
    if (config->team && !check_name(config->team, "a team's name", err))
        return false;
    token wanted = {.role = tokens_role_named(config->role), .limits = config->quota};
    wanted.is_reader = config->is_reader || wanted.role != ROLE_SUBMIT;
    snprintf(wanted.team, sizeof wanted.team, "%s", config->team ? config->team : "");
    snprintf(wanted.name, sizeof wanted.name, "%s", config->operand);
    char secret[TOKEN_SECRET_BYTES];
    return tokens_create(session->db, &wanted, secret, err) &&
           ((puts(secret) >= 0 && fflush(stdout) == 0) ||
            error_set(err, ERROR_SYSTEM, NO_POS, "cannot write the token: %m"));
}

static bool create_key(const admin_session *session, error_info *err)
{
    const char *path = session->config->key_file;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return error_set(err, ERROR_USAGE, NO_POS, "cannot create %s: %m", path);
    worker_key key;
    bool ok = keys_create(session->db, session->config->operand, &key, err) &&
              worker_key_write(&key, file, err);
    close(file);
    if (!ok)
        unlink(path);
    return ok;
}

static bool create(const admin_session *session, error_info *err)
{
    credential_summary before;
    if (!check_name(session->config->operand, "a name", err) ||
        !keys_summarize(session->db, &before, err))
        return false;
    /* If the credential cannot be written out, the transaction is rolled back. */
    bool ok = db_script(session->db, "BEGIN", err) &&
              (session->config->action == ACTION_TOKEN_CREATE ? create_token(session, err)
                                                              : create_key(session, err));
    if (!db_end_transaction(session->db, ok, err))
        return false;
    if (!before.has_had_token && session->config->action == ACTION_TOKEN_CREATE)
        fputs("phasecheck-server: from now on, every client needs a token, also your own.\n",
              stderr);
    if (!before.has_had_any)
        fputs("phasecheck-server: from now on, each worker that the server did not start itself "
              "needs a key.\n",
              stderr);
    return true;
}

static bool list(PGconn *db, const char *sql, error_info *err)
{
    PGresult *rows = db_query(db, sql, NULL, err);
    for (int row = 0; row < PQntuples(rows); row++)
        puts(db_text(rows, row, 0));
    return db_clear(rows);
}

static bool revoke_one(const admin_session *session, const char *sql, error_info *err)
{
    const char *name = session->config->operand;
    bool found = false;
    return check_name(name, "a name", err) &&
           db_exists(session->db, sql, DB_PARAMS(name), &found, err) &&
           (found || error_set(err, ERROR_USAGE, NO_POS, "there is none called '%s'", name));
}

static const char token_list_sql[] =
    "SELECT format('%-20s team %-12s %-6s %-8s %-19s priority up to %s, %s requests a minute,"
    " %s of %s tasks queued, %s of %s MiB stored',"
    "   name, team, role, CASE WHEN is_reader THEN 'reader' ELSE 'own jobs' END, " STATE_SQL ","
    "   max_priority, rate, coalesce(queued, 0), max_queued,"
    "   coalesce(round(stored / 1048576), 0), max_stored_mib)"
    " FROM tokens t, LATERAL (SELECT sum(tasks - done) FILTER (WHERE finished_at IS NULL) AS "
    "queued,"
    "   sum(bytes) AS stored FROM jobs WHERE owner = t.number) used ORDER BY name, created_at";

bool admin_credentials(const admin_session *session, error_info *err)
{
#define REVOKE_SQL " SET revoked_at = coalesce(revoked_at, now()) WHERE name = $1"
    switch (session->config->action) {
    case ACTION_TOKEN_LIST:
        return list(session->db, token_list_sql, err);
    case ACTION_KEY_LIST:
        return list(session->db,
                    "SELECT format('%-20s %s', name, " STATE_SQL ") FROM worker_keys ORDER BY name",
                    err);
    case ACTION_TOKEN_REVOKE:
        return revoke_one(session, "UPDATE tokens" REVOKE_SQL, err);
    case ACTION_KEY_REVOKE:
        return revoke_one(session, "UPDATE worker_keys" REVOKE_SQL, err);
    default:
        return create(session, err);
    }
}
