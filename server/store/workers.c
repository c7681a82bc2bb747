#include "server/store/workers.h"

bool workers_record(PGconn *db, const char *id, const wire_sync *sync, size_t held, error_info *err)
{
    db_params params = {.is_routine = true};
    db_bind_text(&params, id);
    if (sync->leaving)
        return db_execute(db, "DELETE FROM workers WHERE id = $1", &params, err);
    db_bind_text(&params, sync->host);
    db_bind_integer(&params, sync->pid);
    db_bind_integer(&params, sync->threads);
    db_bind_text(&params, sync->version);
    db_bind_text(&params, sync->build);
    db_bind_integer(&params, (int64_t)held);
    db_bind_integer(&params, (int64_t)sync->finished);
    db_bind_text(&params, sync->compilers);
    db_bind_text(&params, sync->abilities ? sync->abilities : "");
    db_bind_text(&params, sync->devices ? sync->devices : "");
    return db_execute(
        db,
        "INSERT INTO workers VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, DEFAULT, DEFAULT,"
        "   string_to_array($10, E'\\n'), string_to_array($11, E'\\n'))"
        " ON CONFLICT (id) DO UPDATE SET held = $7, finished = $8, compilers = $9, seen_at = now(),"
        "   threads = $4, abilities = excluded.abilities, devices = excluded.devices",
        &params, err);
}

bool workers_drop_silent(PGconn *db, uint32_t seconds, error_info *err)
{
    db_params params = {0};
    db_bind_integer(&params, seconds);
    return db_execute(db, "DELETE FROM workers WHERE seen_at < now() - make_interval(secs => $1)",
                      &params, err);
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
