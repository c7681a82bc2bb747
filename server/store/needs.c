#include "server/store/needs.h"

#include <stdio.h>
#include <string.h>

/* This recursion and the one for `unmet` step through the index from one value to the next, so that
 * the cost does not grow with the queue. */
#define WITH_NEEDS_SQL                                                                             \
    "WITH RECURSIVE needs (need) AS (SELECT min(need) FROM queue"                                  \
    "   UNION ALL SELECT (SELECT min(need) FROM queue WHERE need > needs.need) FROM needs"         \
    "   WHERE need IS NOT NULL)"
#define IS_NAMED_SQL "starts_with(need, '" TASK_NAMED_DEVICE "')"
#define PARTS_SQL NEED_PARTS_SQL("need")

static const char devices_sql[] = WITH_NEEDS_SQL
    " SELECT need, name, place - 1 FROM needs LEFT JOIN ((SELECT string_to_array($1, E'\\n')"
    "     UNION SELECT devices FROM workers WHERE $1 IS NULL) w (names)"
    "   CROSS JOIN unnest(names) WITH ORDINALITY d (name, place)) ON true WHERE " IS_NAMED_SQL;

/* $2 and $3 come from needs_match_devices, and a named device that is in neither is left for the
 * next review. Tasks are counted again only when their job has moved.
 *
 * A task is overdue only once some worker has been connected for a while, since a pool that starts
 * after a long pause does not connect all at once. */
static const char review_sql[] = WITH_NEEDS_SQL
    ","
    " unmet (need, job) AS (SELECT need, (SELECT min(job) FROM queue WHERE need = needs.need)"
    "   FROM needs WHERE need IS NOT NULL AND CASE WHEN " IS_NAMED_SQL
    "     THEN need <> ALL ($2::text[]) AND need = ANY ($3::text[])"
    "     ELSE NOT EXISTS (SELECT FROM workers WHERE " PARTS_SQL " <@ abilities) END"
    "   UNION ALL SELECT need, (SELECT min(job) FROM queue"
    "     WHERE need = unmet.need AND job > unmet.job) FROM unmet WHERE job IS NOT NULL),"
    " turn AS MATERIALIZED (SELECT WHERE pg_try_advisory_xact_lock(" DB_NEEDS_LOCK ")),"
    " met AS (DELETE FROM unmet_needs WHERE EXISTS (TABLE turn)"
    "   AND (need, job) NOT IN (SELECT * FROM unmet WHERE job IS NOT NULL))"
    " INSERT INTO unmet_needs SELECT job, need, CASE WHEN known.job_done = done THEN known.tasks"
    "     ELSE (SELECT count(*) FROM queue WHERE need = unmet.need AND job = unmet.job) END,"
    "   done, wait.since, ending.until, verdict.is_overdue"
    " FROM unmet LEFT JOIN unmet_needs known USING (job, need),"
    "   LATERAL (SELECT done FROM jobs WHERE number = job OFFSET 0) j,"
    "   LATERAL (SELECT coalesce(known.since, now()) AS since) wait,"
    "   LATERAL (SELECT wait.since + make_interval(secs => $1::int4) AS until) ending,"
    "   LATERAL (SELECT ending.until <= now() AND EXISTS (SELECT FROM workers"
    "     WHERE started_at <= now() - make_interval(secs => least($1, 60))) AS is_overdue) verdict"
    " WHERE EXISTS (TABLE turn) AND (known.job_done, known.until, known.is_overdue)"
    "   IS DISTINCT FROM (done, ending.until, verdict.is_overdue)"
    " ON CONFLICT (job, need) DO UPDATE SET tasks = excluded.tasks, job_done = excluded.job_done,"
    "   until = excluded.until, is_overdue = excluded.is_overdue";

bool needs_match_devices(PGconn *db, const char *devices, db_array lists[NEEDS_LISTS],
                         error_info *err)
{
    enum { NEED, NAME, INDEX };
    PGresult *rows = db_query(db, devices_sql, DB_ROUTINE(devices), err);
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *need = db_text(rows, row, NEED);
        const char *name = db_text(rows, row, NAME);
        db_array_add_text(&lists[NEEDS_NAMED], need);
        if (name && options_match_device(need + strlen(TASK_NAMED_DEVICE), name,
                                         (size_t)db_integer(rows, row, INDEX)))
            db_array_add_text(&lists[NEEDS_MET], need);
    }
    return db_clear(rows);
}

bool needs_review(PGconn *db, uint32_t max_wait_seconds, error_info *err)
{
    db_array lists[NEEDS_LISTS] = {{DB_TEXT}, {DB_TEXT}};
    bool ok = needs_match_devices(db, NULL, lists, err);
    db_params *params = DB_ROUTINE(DB_INT(max_wait_seconds));
    db_bind_arrays(params, &lists[NEEDS_MET], 1);
    db_bind_arrays(params, &lists[NEEDS_NAMED], 1);
    ok = ok && db_execute(db, review_sql, params, err);
    db_arrays_clear(lists, NEEDS_LISTS);
    return ok;
}

typedef struct {
    char text[TASK_NEED_BYTES + 64];
} need_words;

static need_words describe(const char *need)
{
    static const char *const known[][2] = {
        {"device", "an OpenCL device"},
        {"glslang", "glslangValidator (`apt install glslang-tools`)"},
        {"clang", "clang-19 (`apt install clang-19`)"},
        {"opt", "clang-19 and opt-19 (`apt install clang-19 llvm-19`)"},
        {TASK_BOTH_COMPILERS,
         "clang-19 and glslangValidator (`apt install clang-19 glslang-tools`)"}};
    const char *text = need;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        text = strcmp(need, known[i][0]) == 0 ? known[i][1] : text;
    need_words words;
    size_t prefix = strlen(TASK_NAMED_DEVICE);
    if (strncmp(need, TASK_NAMED_DEVICE, prefix) == 0)
        snprintf(words.text, sizeof words.text, "an OpenCL device that is '%s'", need + prefix);
    else
        snprintf(words.text, sizeof words.text, "%s", text);
    return words;
}

bool needs_describe_waits(json_t *waiting_for)
{
    for (size_t i = 0; i < json_array_size(waiting_for); i++) {
        json_t *wait = json_array_get(waiting_for, i);
        const char *need = json_string_value(json_object_get(wait, "need"));
        json_t *words = strcmp(need, "worker") == 0
                            ? json_string("a worker")
                            : json_sprintf("a worker with %s", describe(need).text);
        if (json_object_set_new(wait, "description", words) != 0)
            return false;
    }
    return true;
}

void needs_refuse(error_info *problem, source_pos at, const char *need, uint32_t max_wait_seconds)
{
    error_set(problem, ERROR_SYSTEM, at,
              "no connected worker can run this: it needs %.300s, and has waited %u s for one; the "
              "server's setting max-worker-wait raises this limit",
              describe(need).text, max_wait_seconds);
}
