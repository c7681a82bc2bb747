#include "server/runtime/retention.h"

#include "common/os/log.h"
#include "common/os/process.h"
#include "server/store/jobs.h"
#include "server/store/wholes.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static const double round_seconds = 1;
static const double poll_seconds = 0.02;
static const double sweep_seconds = 24 * 3600;

struct retention {
    pool *connections;
    uint64_t keep_days;
    double sweep_at;
    pthread_t thread;
    atomic_bool stopping;
};

#define UNUSED_SOURCE                                                                              \
    " NOT EXISTS (SELECT FROM tasks WHERE source = hash)"                                          \
    " AND NOT EXISTS (SELECT FROM support_files WHERE source = hash)"

/* An upload that was cut short has left sources that no job ever referred to. */
static const char sweep_sql[] =
    "INSERT INTO litter (hash) SELECT hash FROM sources WHERE" UNUSED_SOURCE;

/* This is one script, so that it never holds the lock while waiting for this process. Writers queue
 * behind a wait for the lock, so that wait is limited to 50 ms. */
static const char free_sql[] =
    "SET LOCAL lock_timeout = 50; SELECT pg_advisory_xact_lock(" DB_CONTENT_LOCK ");"
    "WITH batch AS (DELETE FROM litter WHERE number = ANY"
    "   (ARRAY(SELECT number FROM litter ORDER BY number LIMIT 1000)) RETURNING hash),"
    " sources AS (DELETE FROM sources WHERE hash = ANY (ARRAY(SELECT hash FROM batch,"
    "   LATERAL (SELECT WHERE" UNUSED_SOURCE " OFFSET 0) unused))),"
    " freed AS (DELETE FROM documents WHERE hash = ANY (ARRAY(SELECT hash FROM batch, LATERAL "
    "(SELECT WHERE"
    "   NOT EXISTS (SELECT FROM task_results WHERE document = hash)"
    "   AND NOT EXISTS (SELECT FROM task_diffs WHERE document = hash) OFFSET 0) unused))"
    "   RETURNING whole)"
    " DELETE FROM document_parts WHERE whole = ANY (ARRAY(SELECT whole FROM freed))";

static bool expire_one(const retention *self, PGconn *db, bool *found, error_info *err)
{
    PGresult *rows =
        db_query(db,
                 "SELECT id::text FROM jobs WHERE finished_at < now() - make_interval(days => $1)"
                 " ORDER BY finished_at LIMIT 1",
                 DB_PARAMS(DB_INT(self->keep_days)), err);
    bool ok = rows && (PQntuples(rows) == 0 || jobs_delete(db, db_text(rows, 0, 0), found, err));
    if (ok && *found)
        log_job(db_text(rows, 0, 0), "deleted, since it is older than keep-days");
    PQclear(rows);
    return ok;
}

/* Whether it did something, and so may have more to do. */
static bool clean_up_once(retention *self, PGconn *db)
{
    error_info err;
    bool expired = false;
    if (self->keep_days > 0 && !expire_one(self, db, &expired, &err))
        log_line("%s", err.message);
    if (process_clock() >= self->sweep_at && db_script(db, sweep_sql, &err))
        self->sweep_at = process_clock() + sweep_seconds;
    if (!wholes_drop_abandoned(db, &err))
        return expired;
    bool has_litter = false;
    /* It fails while an upload holds the lock, and the next round tries again. */
    bool freed =
        db_exists(db, "SELECT FROM litter ORDER BY number LIMIT 1", NULL, &has_litter, &err) &&
        has_litter && db_script(db, free_sql, &err);
    return expired || freed;
}

static void *run(void *context)
{
    retention *self = context;
    for (double wake_at = 0; !atomic_load(&self->stopping); process_sleep(poll_seconds)) {
        if (process_clock() < wake_at)
            continue;
        error_info outage; /* which the broker logs */
        PGconn *db = pool_take(self->connections, &outage);
        wake_at = db && clean_up_once(self, db) ? 0 : process_clock() + round_seconds;
        pool_give(self->connections, db);
    }
    return NULL;
}

retention *retention_start(pool *connections, uint64_t keep_days, error_info *err)
{
    retention *self = malloc(sizeof *self);
    if (self) {
        *self = (retention){.connections = connections, .keep_days = keep_days};
        if (pthread_create(&self->thread, NULL, run, self) == 0)
            return self;
    }
    free(self);
    error_set(err, ERROR_SYSTEM, NO_POS, "cannot start a thread");
    return NULL;
}

void retention_stop(retention *self)
{
    if (!self)
        return;
    atomic_store(&self->stopping, true);
    pthread_join(self->thread, NULL);
    free(self);
}
