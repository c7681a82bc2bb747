#include "server/store/submit.h"

#include "common/protocol/task.h"
#include "server/store/cache_keys.h"
#include "server/store/finished_tasks.h"
#include "server/store/needs.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_ROWS = 5000, BATCH_BYTES = 1 << 20 };
enum { BYTES_OF_A_TASKS_ROWS = 512 }; /* roughly, with their indexes */

typedef struct {
    PGconn *db;
    const job_request *request;
    const char *build;
    cache_keys known;
    quota_claim claim;
    error_info *err;
} submission;

static bool run_batch(const submission *job, const char *sql, db_params params, db_array *columns,
                      size_t count)
{
    db_bind_arrays(&params, columns, count);
    bool ok = db_execute(job->db, sql, &params, job->err);
    db_arrays_clear(columns, count);
    return ok;
}

/* Each batch commits by itself and in the order of its hashes, so that two uploads with files in
 * common cannot deadlock. Content that no job comes to use is found by a later sweep. */
static bool store_sources(const submission *job, size_t first, size_t end)
{
    static const char sql[] = "INSERT INTO sources SELECT * FROM unnest($1::bytea[], $2::bytea[])"
                              " ORDER BY 1 ON CONFLICT DO NOTHING";
    db_array columns[] = {{.type = DB_BYTEA}, {.type = DB_BYTEA}};
    bool ok = true;
    for (size_t i = first; ok && i < end; i++) {
        const source_text *file = cache_keys_file(&job->known, i);
        db_array_add(&columns[0], job->known.sources[i].bytes, DB_HASH_BYTES);
        db_array_add(&columns[1], file->size > 0 ? file->text : "", file->size);
        if (columns[1].count == BATCH_ROWS || columns[1].bytes.size > BATCH_BYTES || i + 1 == end)
            ok = run_batch(job, sql, (db_params){0}, columns, 2);
    }
    return ok;
}

static void read_receipt(const PGresult *rows, submit_outcome outcome, submit_receipt *receipt)
{
    receipt->outcome = outcome;
    receipt->number = db_integer(rows, 0, 0);
    snprintf(receipt->id, sizeof receipt->id, "%s", db_text(rows, 0, 1));
}

/* Looks for a job with the same idempotency key. If there is none, the receipt gets no number. */
static bool find_earlier(const submission *job, submit_receipt *receipt)
{
    if (!job->request->idempotency_key)
        return true;
    static const char sql[] = "SELECT number, id::text, request_hash = $3 FROM jobs WHERE owner = "
                              "$1 AND idempotency_key = $2";
    db_params *params =
        DB_PARAMS(DB_INT(job->request->owner->number), job->request->idempotency_key);
    db_bind_bytes(params, job->known.whole_request.bytes, DB_HASH_BYTES);
    PGresult *rows = db_query(job->db, sql, params, job->err);
    if (PQntuples(rows) > 0)
        read_receipt(rows, db_integer(rows, 0, 2) ? SUBMIT_REPEATED : SUBMIT_KEY_TAKEN, receipt);
    return db_clear(rows);
}

/* A whole job with compiled kernels is reused only while all workers have the same compilers. */
#define TOOLS_SQL                                                                                  \
    "WITH tools AS MATERIALIZED (SELECT CASE WHEN count(DISTINCT compilers) = 1"                   \
    "   THEN convert_to(min(compilers), 'UTF8') END AS compilers FROM workers),"

#define NEW_JOB_SQL(columns, values)                                                               \
    TOOLS_SQL                                                                                      \
    " new AS MATERIALIZED (SELECT nextval('job_numbers') AS number, sha256($14::bytea || $15 "     \
    "||"                                                                                           \
    "   CASE WHEN $7 THEN (SELECT compilers FROM tools) ELSE '' END) AS reuse_key)"                \
    " INSERT INTO jobs (number, reuse_key, models, options, no_cache, labels, "                    \
    "idempotency_key,"                                                                             \
    "   request_hash, unread, tasks, key, compiled, priority, owner, bytes, team, " columns ")"    \
    " SELECT new.number, new.reuse_key, $12, $1, $2, $3, $4, $13, $5, $6, $14, $7, $8, $9, "       \
    "$10, $11, " values                                                                            \
    " ON CONFLICT (owner, idempotency_key) DO NOTHING RETURNING number, id::text"

/* A new job's `spent` starts at the least among its owner's open jobs of that priority, so that it
 * neither waits for them nor starves them. */
static const char fresh_job_sql[] =
    NEW_JOB_SQL("rows_of, spent, spent_at_start",
                "number, level, level FROM new, (SELECT coalesce(min(spent), 0) AS level FROM"
                "   (SELECT spent FROM jobs WHERE state IN ('queued', 'running') AND owner = $9"
                "    AND priority = $8 ORDER BY number LIMIT " SHARING_JOBS
                ") j) least_served") ", pg_notify('" CHANNEL_WORK "', '')";

/* A job that exactly repeats a finished one shares that job's rows of tasks and results. */
static const char borrowing_job_sql[] = NEW_JOB_SQL(
    "rows_of, state, done, cached, skipped, pass, fail, incomplete, error, differences,"
    " started_at, finished_at",
    "rows_of, state, done, done, skipped, pass, fail, incomplete, error, differences, now(), now()"
    " FROM new, LATERAL (SELECT * FROM jobs WHERE reuse_key = new.reuse_key AND state = 'done'"
    "   LIMIT 1 FOR KEY SHARE SKIP LOCKED) old WHERE NOT $2");

/* If a request with the same key is still in progress, this waits for it. With `borrows`, the
 * receipt gets no number if there is no finished job to repeat. */
static bool insert_job(const submission *job, bool borrows, submit_receipt *receipt)
{
    const job_request *request = job->request;
    db_array models = {.type = DB_TEXT};
    for (size_t i = 0; i < request->setup.models.count; i++)
        db_array_add_text(&models, request->setup.models.items[i]);
    db_params *params = DB_ROUTINE(
        request->setup.options, DB_INT(request->no_cache), request->labels,
        request->idempotency_key, DB_INT(bundle_skipped_count(request->inputs)),
        DB_INT(job->known.input_count), DB_INT(job->known.has_compiled), DB_INT(request->priority),
        DB_INT(request->owner->number), DB_INT(job->claim.bytes), request->owner->team);
    db_bind_arrays(params, &models, 1);
    db_bind_bytes(params, job->known.whole_request.bytes, DB_HASH_BYTES);
    db_bind_bytes(params, job->known.all_tasks.bytes, DB_HASH_BYTES);
    db_bind_bytes(params, job->build, strlen(job->build));
    PGresult *rows =
        db_query(job->db, borrows ? borrowing_job_sql : fresh_job_sql, params, job->err);
    db_arrays_clear(&models, 1);
    bool created = PQntuples(rows) > 0;
    *receipt = (submit_receipt){0};
    if (created)
        read_receipt(rows, SUBMIT_CREATED, receipt);
    return db_clear(rows) && (created || borrows || find_earlier(job, receipt));
}

static bool insert_support(const submission *job, int64_t number)
{
    static const char sql[] =
        "INSERT INTO support_files SELECT $1, n - 1, name, source, nullif(archive, -1)"
        " FROM unnest($2::text[], $3::bytea[], $4::int4[])"
        " WITH ORDINALITY AS f (name, source, archive, n)";
    db_array columns[] = {{.type = DB_TEXT}, {.type = DB_BYTEA}, {.type = DB_INT4}};
    const source_header *headers = job->known.headers.items;
    for (size_t i = job->known.input_count; i < job->known.file_count; i++) {
        db_array_add_text(&columns[0], cache_keys_file(&job->known, i)->name);
        db_array_add(&columns[1], job->known.sources[i].bytes, DB_HASH_BYTES);
        bool is_header = i >= job->known.first_header;
        db_array_add_integer(
            &columns[2], is_header ? (int64_t)headers[i - job->known.first_header].archive : -1);
    }
    return columns[0].count == 0 || run_batch(job, sql, *DB_PARAMS(DB_INT(number)), columns, 3);
}

#define WORKER_TOOLS_SQL NEEDED_TOOLS_SQL("compilers", "need")
#define OF_OLD_TASK_SQL " WHERE job = i.old_job AND position = i.old_position OFFSET 0"

/* A task is either copied from an earlier one with its key, or queued. The key includes the
 * versions of the tools that the task needs, so nothing is reused while workers differ in those.
 * `OFFSET 0` keeps each lookup on its index, whatever the planner believes of the table. */
static const char insert_tasks_sql[] =
    "WITH tools AS MATERIALIZED (SELECT need, (array_agg(found))[1] AS versions"
    "  FROM (SELECT DISTINCT unnest($14::text[])) needs (need), workers,"
    "    LATERAL " WORKER_TOOLS_SQL " t (found)"
    "  WHERE found IS NOT NULL GROUP BY need HAVING count(DISTINCT found) = 1),"
    " input AS (SELECT i.*, hit.job AS old_job, hit.position AS old_position"
    "  FROM unnest($4::int4[], $5::text[], $6::bytea[], $7::int4[], $8::bytea[], $9::int4[],"
    "              $10::text[], $11::int4[], $12::int4[], $13::int4[], $14::text[])"
    "    AS i (position, file, source, size, key, code, message, archive, may_lack, compiled, need)"
    "  LEFT JOIN LATERAL (SELECT job, position FROM task_results"
    "    WHERE NOT $2 AND reuse_key = sha256(i.key || $3 ||"
    "      CASE WHEN compiled = 0 OR need IS NULL THEN ''"
    "      ELSE (SELECT versions FROM tools WHERE need = i.need) END) LIMIT 1) hit ON true),"
    " new_tasks AS (INSERT INTO tasks SELECT $1, position, file, source,"
    "    CASE WHEN code <> 0 THEN jsonb_build_object('code', code, 'message', message) END,"
    "    archive, may_lack = 1 FROM input),"
    " queued AS (INSERT INTO queue (job, position, size, key, compiled, need)"
    "  SELECT $1, position, size, key, compiled = 1, need FROM input WHERE old_job IS NULL),"
    " new_results AS (INSERT INTO task_results"
    "  SELECT $1, i.position, r.ordinal, r.model, r.status, r.findings, true, r.document,"
    "    r.reuse_key FROM input i, LATERAL (SELECT * FROM task_results" OF_OLD_TASK_SQL ") r"
    "  RETURNING ordinal, status, cached),"
    " new_diffs AS (INSERT INTO task_diffs"
    "  SELECT $1, i.position, d.ordinal, d.models, d.statuses, d.findings, d.same, d.document,"
    "    d.axioms FROM input i, LATERAL (SELECT * FROM task_diffs" OF_OLD_TASK_SQL ") d"
    "  RETURNING same)" COUNT_FINISHED_TASKS_SQL("");

static bool insert_tasks(const submission *job, int64_t number)
{
    enum {
        POSITION,
        NAME,
        SOURCE,
        SIZE,
        KEY,
        CODE,
        MESSAGE,
        ARCHIVE,
        MAY_LACK,
        COMPILED,
        NEED,
        COLUMN_COUNT
    };
    db_array columns[] = {{.type = DB_INT4}, {.type = DB_TEXT},  {.type = DB_BYTEA},
                          {.type = DB_INT4}, {.type = DB_BYTEA}, {.type = DB_INT4},
                          {.type = DB_TEXT}, {.type = DB_INT4},  {.type = DB_INT4},
                          {.type = DB_INT4}, {.type = DB_TEXT}};
    db_params *params = DB_ROUTINE(DB_INT(number), DB_INT(job->request->no_cache));
    db_bind_bytes(params, job->build, strlen(job->build));
    char room[TASK_NEED_BYTES];
    const char *device = task_device_need(job->request->options, room);
    bool ok = true;
    for (size_t i = 0; ok && i < job->known.input_count; i++) {
        const bundle_input *input = bundle_input_at(job->request->inputs, i);
        db_array_add_integer(&columns[POSITION], (int64_t)i);
        db_array_add_text(&columns[NAME], input->source.name);
        db_array_add(&columns[SOURCE], job->known.sources[i].bytes, DB_HASH_BYTES);
        db_array_add_integer(&columns[SIZE], (int64_t)input->source.size);
        hash key = cache_keys_task(&job->known, i);
        db_array_add(&columns[KEY], key.bytes, DB_HASH_BYTES);
        db_array_add_integer(&columns[CODE], input->problem ? input->problem->code : ERROR_NONE);
        db_array_add_text(&columns[MESSAGE], input->problem ? input->problem->message : NULL);
        db_array_add_integer(&columns[ARCHIVE], input->archive);
        db_array_add_integer(&columns[MAY_LACK], input->may_lack_kernels);
        db_array_add_integer(&columns[COMPILED],
                             task_has_name(&input->source, source_needs_compiler));
        const char *need = NULL;
        if (!input->problem)
            need = device ? device : task_compiler_need(&input->source, job->request->options);
        db_array_add_text(&columns[NEED], need);
        if (columns[NAME].count == BATCH_ROWS || columns[NAME].bytes.size > BATCH_BYTES ||
            i + 1 == job->known.input_count)
            ok = run_batch(job, insert_tasks_sql, *params, columns, COLUMN_COUNT);
    }
    return ok;
}

static bool insert_all(const submission *job, bool borrows, submit_receipt *receipt)
{
    if (!db_script(job->db, "BEGIN", job->err))
        return false;
    bool ok = insert_job(job, borrows, receipt);
    quota_claim claim = job->claim;
    claim.job = receipt->number;
    /* The quota comes last, so that a large upload does not hold back its owner's small ones. */
    if (ok && receipt->outcome == SUBMIT_CREATED && receipt->number)
        ok = insert_support(job, receipt->number) &&
             (borrows || insert_tasks(job, receipt->number)) &&
             quota_admit(job->db, &claim, &receipt->quota, job->err);
    return db_end_transaction(job->db, ok, job->err);
}

static bool store(const submission *job, submit_receipt *receipt)
{
    if (!db_script(job->db, "SELECT pg_advisory_lock_shared(" DB_CONTENT_LOCK ")", job->err))
        return false;
    bool ok = store_sources(job, job->known.input_count, job->known.file_count) &&
              insert_all(job, true, receipt);
    if (ok && !receipt->number)
        ok = store_sources(job, 0, job->known.input_count) && insert_all(job, false, receipt);
    error_info lost; /* it fails only if the connection is lost, which frees the lock */
    db_script(job->db, "SELECT pg_advisory_unlock_all()", &lost);
    return ok && (receipt->number || error_set(job->err, ERROR_SYSTEM, NO_POS,
                                               "the job with this key was just deleted"));
}

static quota_claim claim_of(const submission *job)
{
    quota_claim claim = {job->request->owner, job->known.input_count,
                         strlen(job->request->labels) + strlen(job->request->setup.options)};
    for (size_t i = 0; i < job->known.file_count; i++) {
        const source_text *file = cache_keys_file(&job->known, i);
        claim.bytes += file->size + strlen(file->name) + BYTES_OF_A_TASKS_ROWS;
    }
    return claim;
}

bool submit_job(PGconn *db, const job_request *request, const char *build, submit_receipt *receipt,
                error_info *err)
{
    submission job = {.db = db, .request = request, .build = build, .err = err};
    *receipt = (submit_receipt){0};
    /* A retry gets its job even if that job has used up the quota. */
    bool ok = cache_keys_compute(&job.known, request, err) && find_earlier(&job, receipt);
    if (ok && !receipt->number) {
        job.claim = claim_of(&job);
        ok = quota_admit(db, &job.claim, &receipt->quota, err) && store(&job, receipt);
    }
    free(job.known.sources);
    return ok;
}
