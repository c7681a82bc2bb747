#include "server/store/workers.h"

bool workers_record(PGconn *db, const char *id, const wire_sync *sync, size_t held, error_info *err)
{
    if (sync->leaving)
        return db_execute(db, "DELETE FROM workers WHERE id = $1", DB_ROUTINE(id), err);
    db_params *params =
        DB_ROUTINE(id, sync->host, DB_INT(sync->pid), DB_INT(sync->threads), sync->version,
                   sync->build, DB_INT(held), DB_INT(sync->finished), sync->compilers,
                   sync->abilities ? sync->abilities : "", sync->devices ? sync->devices : "");
    return db_execute(
        db,
        "INSERT INTO workers VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, DEFAULT, DEFAULT,"
        "   string_to_array($10, E'\\n'), string_to_array($11, E'\\n'))"
        " ON CONFLICT (id) DO UPDATE SET held = $7, finished = $8, compilers = $9, seen_at = now(),"
        "   threads = $4, abilities = excluded.abilities, devices = excluded.devices",
        params, err);
}

bool workers_drop_silent(PGconn *db, uint32_t seconds, error_info *err)
{
    return db_execute(db, "DELETE FROM workers WHERE seen_at < now() - make_interval(secs => $1)",
                      DB_PARAMS(DB_INT(seconds)), err);
}

static const char list_sql[] =
    "SELECT json_build_object('workers',"
    "  (SELECT coalesce(json_agg(w ORDER BY started_at, id), '[]') FROM workers w),"
    "  'queued', (SELECT coalesce(sum(tasks - done), 0) FROM jobs"
    "    WHERE state IN ('queued', 'running')))";

bool workers_list(PGconn *db, byte_buffer *out, error_info *err)
{
    return db_query_line(db, list_sql, NULL, out, err);
}
