#include "server/store/postgres/migrate.h"

#include "common/base/source.h"
#include "common/os/log.h"

#include <stdlib.h>
#include <string.h>

extern const source_text migrations[];
extern const size_t migrations_count;

/* The lock's number spells "phasechk". The version is read only once the lock is held. */
static const char begin[] = "BEGIN; SET LOCAL enable_seqscan = on;"
                            "SELECT pg_advisory_xact_lock(x'706861736563686b'::bigint);"
                            "CREATE TABLE IF NOT EXISTS schema_migrations ("
                            "  version integer PRIMARY KEY, name text NOT NULL,"
                            "  applied_at timestamptz NOT NULL DEFAULT now())";

static bool check_server(PGconn *db, error_info *err)
{
    const char *encoding = PQparameterStatus(db, "server_encoding");
    if (PQserverVersion(db) < 130000)
        return error_set(err, ERROR_SYSTEM, NO_POS, "PostgreSQL 13 or later is needed");
    if (!encoding || (strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0))
        return error_set(err, ERROR_SYSTEM, NO_POS, "the database's encoding must be UTF8");
    return true;
}

static bool read_version(PGconn *db, size_t *version, error_info *err)
{
    int64_t latest = 0;
    if (!db_query_integer(db, "SELECT max(version) FROM schema_migrations", NULL, &latest, err))
        return false;
    *version = (size_t)latest;
    return *version <= migrations_count ||
           error_set(err, ERROR_SYSTEM, NO_POS,
                     "the database has schema version %zu, which is newer than this server's %zu",
                     *version, migrations_count);
}

static bool apply(PGconn *db, size_t version, error_info *err)
{
    const source_text *file = &migrations[version - 1];
    char *script = strndup(file->text, file->size);
    bool ok = (script ? db_script(db, script, err) : error_no_memory(err)) &&
              db_execute(db, "INSERT INTO schema_migrations VALUES ($1, $2)",
                         DB_PARAMS(DB_INT(version), file->name), err);
    free(script);
    if (ok)
        log_line("applied the migration %s", file->name);
    return ok;
}

bool migrate_database(PGconn *db, error_info *err)
{
    size_t version = 0;
    bool ok = check_server(db, err) && db_script(db, begin, err) && read_version(db, &version, err);
    while (ok && version < migrations_count)
        ok = apply(db, ++version, err);
    return db_end_transaction(db, ok, err);
}
