#include "server/store/jobs.h"

#include "common/result/status.h"
#include "server/store/needs.h"
#include "server/store/pages.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

/* The values of the option `kernel` that match no result. Litmus tests' titles do not count. */
#define UNMATCHED_KERNELS_SQL                                                                      \
    "ARRAY(SELECT name FROM jsonb_array_elements_text(options -> 'kernel') AS wanted (name)"       \
    " WHERE state = 'done' AND NOT EXISTS (SELECT FROM tasks t,"                                   \
    "   LATERAL (SELECT document FROM task_results"                                                \
    "     WHERE job = t.job AND position = t.position OFFSET 0) r,"                                \
    "   LATERAL (SELECT body FROM documents WHERE hash = document OFFSET 0) d"                     \
    "   WHERE t.job = rows_of AND file NOT ILIKE '%.litmus' AND body ->> 'name' = name OFFSET 0))"

/* How many `incomplete` results a report shows for the files that a cancelled job did not reach. */
#define UNCHECKED_SQL                                                                              \
    "CASE state WHEN 'cancelled' THEN (tasks - done)::int8 * greatest(cardinality(models), 1)"     \
    " ELSE 0 END"

/* The laws that passed but applied to no program. With one task a law, it reads few documents. */
#define UNTESTED_SQL                                                                               \
    "CASE WHEN options ?| '{law,search}' THEN (SELECT count(*) FROM task_results,"                 \
    "   LATERAL (SELECT body FROM documents WHERE hash = document OFFSET 0) d"                     \
    "   WHERE job = rows_of AND status = 'pass' AND body -> 'law' ->> 'tested' = '0') ELSE 0 END"

#define FIRST_FILE_SQL "(SELECT file FROM tasks WHERE job = rows_of AND position = 0)"

#define JOB_COLUMNS                                                                                \
    "number::text, json_build_object("                                                             \
    "  'id', id, 'state', state, 'tasks', tasks, 'done', done, 'cached', cached,"                  \
    "  'summary', json_build_object("                                                              \
    "    'pass', pass, 'fail', fail, 'incomplete', incomplete, 'error', error),"                   \
    "  'skipped', unread + skipped, 'priority', priority, 'differences', differences, 'status', "  \
    "NULL, 'exit_code', NULL,"                                                                     \
    "  'models', models, 'options', options || jsonb_build_object('no-cache', no_cache),"          \
    "  'labels', labels, 'created_at', created_at, 'started_at', started_at,"                      \
    "  'finished_at', finished_at, 'bytes', bytes,"                                                \
    "  'unmatched_kernels', " UNMATCHED_KERNELS_SQL ","                                            \
    "  'unchecked', " UNCHECKED_SQL ", 'untested', " UNTESTED_SQL ","                              \
    "  'waiting_for', " WAITING_FOR_SQL ","                                                        \
    "  'first_file', " FIRST_FILE_SQL ","                                                          \
    "  'team', team, 'owner', (SELECT name FROM tokens WHERE tokens.number = owner))"

enum { COLUMN_NUMBER, COLUMN_JSON };

bool jobs_is_id(const char *text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (size_t i = 0; i < sizeof shape; i++)
        if (shape[i] == 'x' ? !isxdigit((unsigned char)text[i]) : text[i] != shape[i])
            return false;
    return true;
}

bool jobs_is_state(const char *text)
{
    static const char *const states[] = {"queued", "running", "done", "cancelled"};
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        if (strcmp(text, states[i]) == 0)
            return true;
    return false;
}

static bool is_in_state(const json_t *job, const char *state)
{
    return strcmp(json_string_value(json_object_get(job, "state")), state) == 0;
}

bool jobs_was_cancelled(const json_t *job)
{
    return is_in_state(job, "cancelled");
}

bool jobs_has_ended(const json_t *job)
{
    return is_in_state(job, "done") || jobs_was_cancelled(job);
}

void jobs_count_statuses(const json_t *job, uint64_t counts[STATUS_COUNT])
{
    assert(jobs_has_ended(job));
    const json_t *summary = json_object_get(job, "summary");
    uint64_t results = 0;
    for (result_status status = 0; status < STATUS_COUNT; status++) {
        counts[status] =
            (uint64_t)json_integer_value(json_object_get(summary, result_status_name(status)));
        results += counts[status];
    }
    counts[STATUS_INCOMPLETE] += jobs_was_cancelled(job);
    counts[STATUS_ERROR] += (results == 0 && !jobs_was_cancelled(job)) ||
                            json_array_size(json_object_get(job, "unmatched_kernels")) > 0;
}

static bool add_verdict(json_t *job)
{
    static const result_status status_of_exit[] = {STATUS_PASS, STATUS_FAIL, STATUS_ERROR,
                                                   STATUS_INCOMPLETE};
    uint64_t counts[STATUS_COUNT];
    jobs_count_statuses(job, counts);
    int exit_code = result_exit_code(counts);
    const char *status = result_status_name(status_of_exit[exit_code]);
    return json_object_set_new(job, "status", json_string(status)) == 0 &&
           json_object_set_new(job, "exit_code", json_integer(exit_code)) == 0;
}

static json_t *read_job(const PGresult *rows, int row, error_info *err)
{
    json_t *job = json_loads(db_text(rows, row, COLUMN_JSON), 0, NULL);
    if (job && (jobs_has_ended(job) ? add_verdict(job)
                                    : needs_describe_waits(json_object_get(job, "waiting_for"))))
        return job;
    json_decref(job);
    error_no_memory(err);
    return NULL;
}

/* The one rule for who sees a job. Its arguments are the parameters that bind_viewer adds. */
#define VISIBLE_SQL(team, owner)                                                                   \
    "team = " team " AND (" owner "::int4 IS NULL OR owner = " owner ")"

static db_params *bind_viewer(db_params *params, const token *viewer)
{
    assert(viewer->role != ROLE_NONE);
    db_bind_text(params, viewer->team);
    if (viewer->is_reader)
        db_bind_text(params, NULL);
    else
        db_bind_integer(params, viewer->number);
    return params;
}

bool jobs_is_visible(PGconn *db, const token *viewer, const char *id, bool *is_visible,
                     error_info *err)
{
    return db_exists(db,
                     "SELECT FROM (SELECT team, owner FROM jobs WHERE id = $1 OFFSET 0) j"
                     " WHERE " VISIBLE_SQL("$2", "$3"),
                     bind_viewer(DB_ROUTINE(id), viewer), is_visible, err);
}

bool jobs_get(PGconn *db, const char *id, json_t **job, error_info *err)
{
    PGresult *rows =
        db_query(db, "SELECT " JOB_COLUMNS " FROM jobs WHERE id = $1", DB_ROUTINE(id), err);
    bool found = PQntuples(rows) > 0;
    *job = found ? read_job(rows, 0, err) : NULL;
    return db_clear(rows) && (!found || *job);
}

/* Every word of the search must be found. A word with `=` is a whole label, or part of the first
 * file's name. A label with blanks is found where its words stand together in the search. */
#define SEARCH_SQL                                                                                 \
    "NOT EXISTS (SELECT FROM regexp_split_to_table(lower($5), '\\s+') AS word"                     \
    " WHERE strpos(lower(" FIRST_FILE_SQL "), word) = 0"                                           \
    " AND (word LIKE '%=%' OR strpos(lower(concat_ws(' ', id, models,"                             \
    "   (SELECT string_agg(key || ' ' || value, ' ') FROM jsonb_each_text(labels)),"               \
    "   (SELECT name FROM tokens WHERE tokens.number = owner))), word) = 0)"                       \
    " AND NOT EXISTS (SELECT FROM jsonb_each_text(labels),"                                        \
    "   lower(' ' || key || '=' || value || ' ') AS label"                                         \
    "   WHERE strpos(lower(' ' || $5 || ' '), label) > 0"                                          \
    "   AND strpos(label, ' ' || word || ' ') > 0))"

#define FILTER_SQL                                                                                 \
    VISIBLE_SQL("$6", "$7")                                                                        \
    " AND ($2::text IS NULL OR state = $2) AND labels @> $3 AND ($5::text IS NULL OR " SEARCH_SQL  \
    ")"

#define FILTER_PARAMS(filter)                                                                      \
    bind_viewer(DB_PARAMS(DB_INT((filter)->after), (filter)->state, (filter)->labels,              \
                          DB_INT((filter)->limit), (filter)->search),                              \
                (filter)->viewer)

static const char count_sql[] =
    "WITH matching AS (SELECT number FROM jobs WHERE " FILTER_SQL ")"
    " SELECT json_build_object('total', count(*), 'before', count(*) FILTER (WHERE number >= $1),"
    "   'previous', (SELECT number::text FROM matching WHERE number >= $1"
    "     ORDER BY matching.number OFFSET $4 LIMIT 1))::text FROM matching";

bool jobs_count(PGconn *db, const job_filter *filter, byte_buffer *out, error_info *err)
{
    return db_query_line(db, count_sql, FILTER_PARAMS(filter), out, err);
}

bool jobs_plan(PGconn *db, job_filter *filter, size_t *bytes, error_info *err)
{
    PGresult *rows =
        db_query(db,
                 "SELECT 1500 + octet_length(concat(labels, options, models)) FROM jobs"
                 " WHERE number < $1 AND " FILTER_SQL " ORDER BY number DESC LIMIT $4",
                 FILTER_PARAMS(filter), err);
    if (!rows)
        return false;
    page_plan plan = {0};
    for (int row = 0; row < PQntuples(rows) && row < filter->limit; row++) {
        size_t size = (size_t)db_integer(rows, row, 0);
        if (!page_plan_add(&plan, false, (page_entry){size, size}))
            filter->limit = row;
    }
    *bytes = plan.documents;
    PQclear(rows);
    return true;
}

bool jobs_list(PGconn *db, const job_filter *filter, byte_buffer *out, error_info *err)
{
    PGresult *rows = db_query(db,
                              "SELECT " JOB_COLUMNS " FROM jobs WHERE number < $1 AND " FILTER_SQL
                              " ORDER BY jobs.number DESC LIMIT $4 + 1",
                              FILTER_PARAMS(filter), err);
    if (!rows)
        return false;
    bool has_more = PQntuples(rows) > filter->limit;
    int count = PQntuples(rows) - has_more;
    bytes_add_text(out, "{\"jobs\": [");
    /* One job is parsed at a time, since jansson's values take up to twenty times their text. */
    for (int row = 0; !out->failed && row < count; row++) {
        json_t *job = read_job(rows, row, err);
        bytes_add_text(out, row ? ", " : "");
        bytes_add_json(out, job, JSON_REAL_PRECISION(15));
        json_decref(job);
    }
    if (has_more)
        bytes_add_format(out, "], \"next\": \"%s\"}\n", db_text(rows, count - 1, COLUMN_NUMBER));
    else
        bytes_add_text(out, "], \"next\": null}\n");
    PQclear(rows);
    return !out->failed || error_no_memory(err);
}

/* Locks the job, and then runs one statement with its id and one with its `rows_of`. They are
 * separate so that each sees what was committed while the one before waited for locks. */
static bool end_job(PGconn *db, const char *id, const char *const *statements, bool *found,
                    error_info *err)
{
    if (!db_script(db, "BEGIN", err))
        return false;
    assert(jobs_is_id(id));
    PGresult *rows =
        db_query(db, "SELECT rows_of, pg_advisory_xact_lock(rows_of) FROM jobs WHERE id = $1",
                 DB_PARAMS(id), err);
    *found = PQntuples(rows) > 0;
    bool ok =
        !*found || (db_execute(db, statements[0], DB_PARAMS(id), err) &&
                    db_execute(db, statements[1], DB_PARAMS(DB_INT(db_integer(rows, 0, 0))), err));
    return db_end_transaction(db, db_clear(rows) && ok, err);
}

bool jobs_cancel(PGconn *db, const char *id, error_info *err)
{
    static const char *const statements[] = {
        "UPDATE jobs SET state = 'cancelled', finished_at = clock_timestamp()"
        " WHERE id = $1 AND state IN ('queued', 'running')"
        " RETURNING pg_notify('" CHANNEL_ENDED "', id::text)",
        "DELETE FROM queue WHERE job = $1"};
    bool found = false;
    return end_job(db, id, statements, &found, err);
}

bool jobs_delete(PGconn *db, const char *id, bool *found, error_info *err)
{
#define ORPHANED " WHERE job = $1 AND NOT EXISTS (SELECT FROM jobs WHERE rows_of = $1)"
    static const char *const statements[] = {
        "WITH support AS (INSERT INTO litter (hash) SELECT source FROM support_files"
        "   WHERE job = (SELECT number FROM jobs WHERE id = $1))"
        " DELETE FROM jobs WHERE id = $1 RETURNING pg_notify('" CHANNEL_ENDED "', id::text)",
        "WITH queued AS (DELETE FROM queue" ORPHANED "),"
        " results AS (DELETE FROM task_results" ORPHANED " RETURNING document),"
        " diffs AS (DELETE FROM task_diffs" ORPHANED " RETURNING document),"
        " files AS (DELETE FROM tasks" ORPHANED " RETURNING source)"
        " INSERT INTO litter (hash) SELECT * FROM results WHERE document IS NOT NULL"
        " UNION ALL TABLE diffs UNION ALL TABLE files"};
    return end_job(db, id, statements, found, err);
}
