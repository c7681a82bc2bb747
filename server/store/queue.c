#include "server/store/queue.h"

#include "server/store/jobs.h"
#include "server/store/needs.h"

#define OWN_NEED_SQL                                                                               \
    "(need IS NULL OR $6::text IS NULL OR need = ANY ($7::text[])"                                 \
    " OR " NEED_PARTS_SQL("need") " <@ (SELECT string_to_array($6, E'\\n')))"

/* A task that has waited too long for a worker that can run it goes to any, to be refused. */
#define WAITING_SQL                                                                                \
    "expires IS NULL AND (" OWN_NEED_SQL                                                           \
    " OR (job, need) IN (SELECT job, need FROM unmet_needs WHERE is_overdue))"

/* This spares the search through a large job's tasks when all of them wait for other workers. */
#define MAY_HAVE_TASK_SQL                                                                          \
    "tasks - done > (SELECT coalesce(sum(tasks), 0) FROM unmet_needs"                              \
    " WHERE job = number AND job_done = done AND NOT is_overdue AND NOT " OWN_NEED_SQL ")"

/* Leases tasks of the job that has had the least time, among those of the highest priority. A lease
 * counts as a millisecond, so that jobs take turns before any report has come.
 *
 * Rows are found by one index lookup each and then changed by their addresses, which no estimate of
 * the planner's can turn into a scan of the whole queue. */
static const char lease_sql[] =
    "WITH turn AS MATERIALIZED (SELECT job FROM"
    "   (SELECT * FROM (SELECT number, priority, spent FROM jobs, LATERAL"
    "       (SELECT FROM queue WHERE " WAITING_SQL " AND job = number"
    "        AND " MAY_HAVE_TASK_SQL " ORDER BY position LIMIT 1) waiting"
    "     WHERE state IN ('queued', 'running') AND ($8::int4 < 0 OR owner = $8)"
    "     ORDER BY priority DESC, number LIMIT " SHARING_JOBS ") j"
    "    ORDER BY priority DESC, spent, number OFFSET 0) j,"
    "   LATERAL (SELECT job FROM queue WHERE " WAITING_SQL " AND job = number"
    "            ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED) free LIMIT 1),"
    " batch AS (SELECT ctid AS address, position, size FROM queue"
    "   WHERE " WAITING_SQL " AND job = (SELECT job FROM turn)"
    "   ORDER BY position LIMIT $2 FOR UPDATE SKIP LOCKED),"
    " leased AS (UPDATE queue SET attempt = attempt + 1, worker = $3, leased_at = now(),"
    "     expires = clock_timestamp() + make_interval(secs => $4)"
    "   WHERE ctid = ANY (ARRAY(SELECT address FROM"
    "     (SELECT address, sum(size) OVER (ORDER BY position) - size AS before FROM batch) b"
    "     WHERE before < $5))"
    "   RETURNING job, position, attempt, lapses,"
    "     CASE WHEN NOT " OWN_NEED_SQL " THEN need END AS lacking),"
    " started AS (UPDATE jobs SET state = 'running', spent = spent + $1,"
    "     started_at = coalesce(started_at, clock_timestamp())"
    "   WHERE number = (SELECT number FROM jobs WHERE number = (SELECT job FROM turn)"
    "                   AND state IN ('queued', 'running') FOR NO KEY UPDATE SKIP LOCKED))"
    " SELECT l.job, l.position, l.attempt, l.lapses, t.file,"
    "   (SELECT content FROM sources WHERE hash = t.source),"
    "   (t.problem ->> 'code')::int4, t.problem ->> 'message', t.archive, t.may_lack_kernels,"
    "   l.lacking"
    " FROM (SELECT * FROM leased ORDER BY position) l,"
    "   LATERAL (SELECT * FROM tasks WHERE job = l.job AND position = l.position OFFSET 0) t";

enum {
    JOB,
    POSITION,
    ATTEMPT,
    LAPSES,
    FILE_NAME,
    CONTENT,
    PROBLEM_CODE,
    PROBLEM_MESSAGE,
    ARCHIVE,
    MAY_LACK_KERNELS,
    LACKING
};

#define LEASES_SQL "unnest($1::int8[], $2::int4[], $3::int4[]) AS l (job, position, attempt)"
#define SAME_LEASE_SQL "job = l.job AND position = l.position AND attempt = l.attempt"

/* Most tasks finish within a second of their lease, so a lease that recent is not written again. */
static const char renew_sql[] =
    "WITH renewed AS (UPDATE queue SET worker = $4,"
    "     expires = clock_timestamp() + make_interval(secs => $5)"
    "   WHERE ctid = ANY (ARRAY(SELECT q.ctid FROM " LEASES_SQL ", LATERAL ("
    "     SELECT ctid FROM queue WHERE " SAME_LEASE_SQL
    "     AND coalesce(expires < now() + make_interval(secs => $5 - 0.5), true)"
    "     FOR UPDATE SKIP LOCKED) q)))"
    " SELECT * FROM " LEASES_SQL " WHERE NOT EXISTS"
    "   (SELECT FROM queue WHERE " SAME_LEASE_SQL " OFFSET 0)";

static const char release_sql[] =
    "UPDATE queue SET worker = NULL, expires = NULL"
    " WHERE ctid = ANY (ARRAY(SELECT q.ctid FROM " LEASES_SQL ", LATERAL ("
    "   SELECT ctid FROM queue WHERE " SAME_LEASE_SQL " AND worker = $4"
    "   FOR UPDATE SKIP LOCKED) q))"
    " RETURNING pg_notify('" CHANNEL_WORK "', '')";

static const char expire_sql[] =
    "UPDATE queue SET worker = NULL, expires = NULL, lapses = lapses + 1"
    " WHERE ctid = ANY (ARRAY(SELECT ctid FROM queue WHERE expires < now() FOR UPDATE SKIP LOCKED))"
    " RETURNING pg_notify('" CHANNEL_WORK "', '')";

/* One row for the options, one for each model and each file, and one for the id and the owner. */
static const char setup_sql[] =
    "SELECT 0 AS part, 0 AS n, options::text, NULL::bytea, NULL::int4 FROM jobs WHERE number = $1"
    " UNION ALL SELECT 4, 0, id::text, NULL, owner FROM jobs WHERE number = $1"
    " UNION ALL SELECT 1, n, model, NULL, NULL FROM jobs, unnest(models) WITH ORDINALITY AS m "
    "(model, n)"
    "   WHERE number = $1"
    " UNION ALL SELECT 2 + (archive IS NOT NULL)::int4, position, name,"
    "   (SELECT content FROM sources WHERE hash = source), archive FROM support_files WHERE job = "
    "$1"
    " ORDER BY part, n";

enum { PART_OPTIONS, PART_MODEL, PART_FILE, PART_HEADER, PART_IDENTITY };

static wire_lease read_lease(const PGresult *rows, int row)
{
    return (wire_lease){(uint64_t)db_integer(rows, row, JOB),
                        (uint32_t)db_integer(rows, row, POSITION),
                        (uint32_t)db_integer(rows, row, ATTEMPT)};
}

static source_text read_source(const PGresult *rows, int row, int name_column)
{
    byte_span content = db_bytes(rows, row, name_column + 1);
    return (source_text){db_text(rows, row, name_column), content.data, content.size};
}

static bool add_task(const queue_access *queue, const PGresult *rows, int row, wire_messages *tasks)
{
    wire_task task = {.lease = read_lease(rows, row), .source = read_source(rows, row, FILE_NAME)};
    task.archive = (uint32_t)db_integer(rows, row, ARCHIVE);
    task.may_lack_kernels = db_integer(rows, row, MAY_LACK_KERNELS);
    source_pos at = {.file = task.source.name};
    if (db_text(rows, row, PROBLEM_MESSAGE))
        error_set(&task.problem, (error_code)db_integer(rows, row, PROBLEM_CODE), at, "%s",
                  db_text(rows, row, PROBLEM_MESSAGE));
    else if (db_text(rows, row, LACKING))
        needs_refuse(&task.problem, at, db_text(rows, row, LACKING), queue->terms.max_wait_seconds);
    else if (db_integer(rows, row, LAPSES) >= queue->terms.max_lapses)
        error_set(&task.problem, ERROR_SYSTEM, at,
                  "workers were lost %u times while they held this file; the server's setting "
                  "max-lapses raises this limit",
                  queue->terms.max_lapses);
    byte_buffer buffer = {0};
    wire_encode_task(&buffer, &task);
    byte_span message = bytes_move_to_arena(&buffer, queue->mem);
    return message.data && LIST_ADD(queue->mem, *tasks, message);
}

bool queue_lease(const queue_access *queue, int32_t owner, uint32_t wanted, uint64_t *job,
                 wire_messages *tasks, error_info *err)
{
    db_array devices[NEEDS_LISTS] = {{DB_TEXT}, {DB_TEXT}};
    bool ok = !queue->devices || !*queue->devices ||
              needs_match_devices(queue->db, queue->devices, devices, err);
    db_params *params =
        DB_ROUTINE("0.001", DB_INT(wanted), queue->worker, DB_INT(queue->terms.seconds),
                   DB_INT(WIRE_BATCH_BYTES), queue->abilities);
    db_bind_arrays(params, &devices[NEEDS_MET], 1);
    db_bind_integer(params, owner);
    PGresult *rows = ok ? db_query(queue->db, lease_sql, params, err) : NULL;
    db_arrays_clear(devices, NEEDS_LISTS);
    for (int row = 0; ok && row < PQntuples(rows); row++) {
        *job = read_lease(rows, row).job;
        ok = add_task(queue, rows, row, tasks) || error_no_memory(err);
    }
    return db_clear(rows) && ok;
}

bool queue_load_setup(const queue_access *queue, uint64_t job, byte_span *message, error_info *err)
{
    PGresult *rows = db_query(queue->db, setup_sql, DB_ROUTINE(DB_INT(job)), err);
    if (!rows)
        return false;
    wire_setup setup = {.job = job};
    bool ok = true;
    for (int row = 0; ok && row < PQntuples(rows); row++) {
        int64_t part = db_integer(rows, row, 0);
        source_text entry = read_source(rows, row, 2);
        if (part == PART_IDENTITY) {
            setup.id = entry.name;
            setup.owner = (uint32_t)db_integer(rows, row, 4);
        } else if (part == PART_OPTIONS)
            setup.options = entry.name;
        else if (part == PART_MODEL)
            ok = LIST_ADD(queue->mem, setup.models, entry.name);
        else if (part == PART_FILE)
            ok = LIST_ADD(queue->mem, setup.files, entry);
        else
            ok = LIST_ADD(queue->mem, setup.headers,
                          (source_header){entry, (uint32_t)db_integer(rows, row, 4)});
    }
    *message = (byte_span){0};
    byte_buffer buffer = {0};
    if (ok && setup.options) {
        wire_encode_setup(&buffer, &setup);
        *message = bytes_move_to_arena(&buffer, queue->mem);
    }
    PQclear(rows);
    return (ok && (!setup.options || message->data)) || error_no_memory(err);
}

static PGresult *query_leases(const queue_access *queue, const char *sql, const wire_leases *leases,
                              bool with_seconds, error_info *err)
{
    db_array columns[] = {{.type = DB_INT8}, {.type = DB_INT4}, {.type = DB_INT4}};
    for (size_t i = 0; i < leases->count; i++) {
        db_array_add_integer(&columns[JOB], (int64_t)leases->items[i].job);
        db_array_add_integer(&columns[POSITION], leases->items[i].position);
        db_array_add_integer(&columns[ATTEMPT], leases->items[i].attempt);
    }
    db_params params = {.is_routine = true};
    db_bind_arrays(&params, columns, 3);
    db_bind_text(&params, queue->worker);
    if (with_seconds)
        db_bind_integer(&params, queue->terms.seconds);
    PGresult *rows = db_query(queue->db, sql, &params, err);
    db_arrays_clear(columns, 3);
    return rows;
}

bool queue_renew(const queue_access *queue, const wire_leases *held, wire_leases *lost,
                 error_info *err)
{
    if (held->count == 0)
        return true;
    PGresult *rows = query_leases(queue, renew_sql, held, true, err);
    bool ok = true;
    for (int row = 0; ok && row < PQntuples(rows); row++)
        ok = LIST_ADD(queue->mem, *lost, read_lease(rows, row)) || error_no_memory(err);
    return db_clear(rows) && ok;
}

bool queue_release(const queue_access *queue, const wire_leases *released, error_info *err)
{
    return released->count == 0 || db_clear(query_leases(queue, release_sql, released, false, err));
}

bool queue_expire(PGconn *db, int64_t *count, error_info *err)
{
    return db_count(db, expire_sql, NULL, count, err);
}
