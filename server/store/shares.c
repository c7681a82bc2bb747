#include "server/store/shares.h"

#include "server/store/jobs.h"

#define OPEN_JOBS_SQL "owner = t.owner AND state IN ('queued', 'running')"

static const char tokens_sql[] =
    "SELECT owner, coalesce(waiting.priority, open.priority), waiting.priority IS NOT NULL"
    " FROM (SELECT 0 AS owner UNION ALL SELECT number FROM tokens) t,"
    "   LATERAL (SELECT priority FROM jobs WHERE " OPEN_JOBS_SQL
    "     ORDER BY priority DESC LIMIT 1) open"
    "   LEFT JOIN LATERAL (SELECT priority FROM jobs, LATERAL (SELECT FROM queue"
    "       WHERE expires IS NULL AND job = number ORDER BY position LIMIT 1) task"
    "     WHERE " OPEN_JOBS_SQL " ORDER BY priority DESC LIMIT 1) waiting ON true"
    " ORDER BY owner";

/* A worker starts its tasks in the order of their leases, so its oldest leases are counted as
 * running, even where tasks take turns. A job is slow if its mean task takes a tenth of a second,
 * which is all the work that a worker holds for one core. */
#define LEASES_SQL                                                                                 \
    "WITH pool AS MATERIALIZED (SELECT id, threads, abilities, devices FROM workers"               \
    "   WHERE NOT $2 OR (abilities, devices) ="                                                    \
    "     (SELECT abilities, devices FROM workers WHERE id = $1)),"                                \
    " leases AS (SELECT *, row_number() OVER (PARTITION BY worker ORDER BY leased_at, job,"        \
    "     position) <= coalesce((SELECT threads FROM workers WHERE id = worker), 1) AS is_running" \
    "   FROM (SELECT * FROM queue WHERE expires > now() ORDER BY expires OFFSET 0) q,"             \
    "     LATERAL (SELECT owner, (spent - spent_at_start) / nullif(done - cached, 0) AS mean"      \
    "       FROM jobs WHERE number = job OFFSET 0) j,"                                             \
    "     LATERAL (SELECT coalesce(mean >= 0.1, true) AS is_slow) s"                               \
    "   WHERE NOT $2 OR worker IN (SELECT id FROM pool))"

static const char loads_sql[] =
    LEASES_SQL " SELECT owner, bool_or(is_slow), count(*) FILTER (WHERE is_running), count(*),"
               "   count(*) FILTER (WHERE is_slow OR leased_at < now() - interval '1 s'),"
               "   (SELECT sum(threads) FROM pool),"
               "   (SELECT count(DISTINCT (abilities, devices)) > 1 FROM pool)"
               " FROM leases GROUP BY owner";

static const char running_sql[] = LEASES_SQL
    " SELECT job, position, attempt, owner, rank,"
    "   (1000 * extract(epoch FROM now() - leased_at))::int8"
    " FROM (SELECT *, row_number() OVER (PARTITION BY owner ORDER BY leased_at, job, position)"
    "     AS rank FROM leases WHERE is_running) running"
    " WHERE worker = $1"
    "   AND owner NOT IN (SELECT owner FROM leases WHERE worker = $1 AND NOT is_running)"
    " ORDER BY leased_at DESC, rank DESC";

/* The new attempt number keeps the worker from renewing the lease, if it misses the reply. */
static const char preempt_sql[] =
    "UPDATE queue SET worker = NULL, expires = NULL, attempt = attempt + 1"
    " WHERE ctid = (SELECT ctid FROM queue WHERE job = $1 AND position = $2 AND attempt = $3"
    "   FOR UPDATE SKIP LOCKED) RETURNING pg_notify('" CHANNEL_WORK "', '')";

token_load *shares_find_token(const pool_load *pool, int32_t owner)
{
    for (size_t i = 0; i < pool->tokens.count; i++)
        if (pool->tokens.items[i].owner == owner)
            return &pool->tokens.items[i];
    return NULL;
}

static bool count_leases(const queue_access *queue, worker_scope scope, pool_load *load,
                         error_info *err)
{
    enum { OWNER, HAS_SLOW_JOB, CORES, LEASES, SLOW_LEASES, ALL_CORES, IS_MIXED };
    PGresult *rows = db_query(queue->db, loads_sql,
                              DB_ROUTINE(queue->worker, DB_INT(scope == ALIKE_WORKERS)), err);
    for (int row = 0; row < PQntuples(rows); row++) {
        load->cores = (uint32_t)db_integer(rows, row, ALL_CORES);
        load->is_mixed = db_integer(rows, row, IS_MIXED);
        token_load *each = shares_find_token(load, (int32_t)db_integer(rows, row, OWNER));
        if (each) {
            each->has_slow_job = db_integer(rows, row, HAS_SLOW_JOB);
            each->cores = (uint32_t)db_integer(rows, row, CORES);
            each->leases = (uint32_t)db_integer(rows, row, LEASES);
            each->slow_leases = (uint32_t)db_integer(rows, row, SLOW_LEASES);
        }
    }
    return db_clear(rows);
}

bool shares_measure(const queue_access *queue, worker_scope scope, pool_load *load, error_info *err)
{
    enum { OWNER, PRIORITY, IS_WAITING };
    *load = (pool_load){0};
    PGresult *rows = db_query(queue->db, tokens_sql, &(db_params){.is_routine = true}, err);
    bool ok = rows != NULL;
    for (int row = 0; ok && row < PQntuples(rows); row++) {
        token_load each = {.owner = (int32_t)db_integer(rows, row, OWNER),
                           .priority = (int)db_integer(rows, row, PRIORITY),
                           .is_waiting = db_integer(rows, row, IS_WAITING)};
        ok = LIST_ADD(queue->mem, load->tokens, each) || error_no_memory(err);
    }
    PQclear(rows);
    return ok && (load->tokens.count < 2 || count_leases(queue, scope, load, err));
}

bool shares_list_running(const queue_access *queue, worker_scope scope, running_tasks *tasks,
                         error_info *err)
{
    enum { JOB, POSITION, ATTEMPT, OWNER, RANK, MILLISECONDS };
    PGresult *rows = db_query(queue->db, running_sql,
                              DB_ROUTINE(queue->worker, DB_INT(scope == ALIKE_WORKERS)), err);
    bool ok = true;
    for (int row = 0; ok && row < PQntuples(rows); row++) {
        running_task each = {.lease = {(uint64_t)db_integer(rows, row, JOB),
                                       (uint32_t)db_integer(rows, row, POSITION),
                                       (uint32_t)db_integer(rows, row, ATTEMPT)},
                             .owner = (int32_t)db_integer(rows, row, OWNER),
                             .rank = (uint32_t)db_integer(rows, row, RANK),
                             .seconds = (double)db_integer(rows, row, MILLISECONDS) / 1000};
        ok = LIST_ADD(queue->mem, *tasks, each) || error_no_memory(err);
    }
    return db_clear(rows) && ok;
}

bool shares_preempt(const queue_access *queue, wire_lease lease, bool *is_preempted,
                    error_info *err)
{
    return db_exists(queue->db, preempt_sql, DB_PARAMS(DB_LEASE(lease)), is_preempted, err);
}
