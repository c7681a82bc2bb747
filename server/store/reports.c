#include "server/store/reports.h"

#include "server/store/finished_tasks.h"
#include "server/store/needs.h"
#include "server/store/wholes.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A row of the input is one result, with the diff between it and its kernel's first result. */
enum {
    POSITION,
    ORDINAL,
    MODEL,
    STATUS,
    FINDINGS,
    BODY,
    REUSE_KEY,
    FIRST_MODEL,
    FIRST_STATUS,
    FIRST_FINDINGS,
    SAME,
    DIFF_BODY,
    AXIOMS,
    COLUMN_COUNT
};

#define REPORTERS_TOOLS_SQL NEEDED_TOOLS_SQL("convert_from($5, 'UTF8')", "need")

/* Gives the index of each report whose lease is good, and the key for reusing it. */
static const char claim_sql[] =
    "WITH good AS (SELECT l.n, q.* FROM unnest($2::int4[], $3::int4[])"
    "   WITH ORDINALITY AS l (position, attempt, n), LATERAL ("
    "     SELECT ctid AS address, key, need FROM queue"
    "     WHERE job = $1 AND position = l.position AND attempt = l.attempt FOR UPDATE) q)"
    " SELECT n - 1, sha256(key || $4 || coalesce(" REPORTERS_TOOLS_SQL ", '')),"
    " address::text FROM good ORDER BY n";

/* Documents go in by the order of their hashes, so that two servers cannot deadlock over them. The
 * final UPDATE counts them only to force their insertion before it locks the job's row. */
static const char store_sql[] =
    "WITH claimed AS (DELETE FROM queue WHERE ctid = ANY ($2::text[]::tid[])),"
    " input AS (SELECT *, sha256(body) AS hash, sha256(diff_body) AS diff_hash"
    "   FROM unnest($3::int4[], $4::int4[], $5::text[], $6::text[], $7::text[], $8::bytea[],"
    "     $9::bytea[], $10::text[], $11::text[], $12::text[], $13::bool[], $14::bytea[], "
    "$15::text[])"
    "   AS i (position, ordinal, model, status, findings, body, reuse_key, first_model,"
    "     first_status, first_findings, same, diff_body, axioms)),"
    " new_documents AS (INSERT INTO documents"
    "   SELECT hash, length(body), convert_from(body, 'UTF8')::json"
    "   FROM (SELECT hash, body FROM input WHERE body IS NOT NULL"
    "         UNION ALL SELECT diff_hash, diff_body FROM input WHERE diff_body IS NOT NULL) d"
    "   ORDER BY hash ON CONFLICT DO NOTHING RETURNING 1),"
    " new_results AS (INSERT INTO task_results SELECT $1, position, ordinal, model, status,"
    "     string_to_array(findings, ','), false, hash, reuse_key"
    "   FROM input RETURNING ordinal, status, cached),"
    " new_diffs AS (INSERT INTO task_diffs SELECT $1, position, ordinal,"
    "     ARRAY[first_model, model], ARRAY[first_status, status],"
    "     string_to_array(first_findings, ',') || string_to_array(findings, ','), same, diff_hash,"
    "     string_to_array(axioms, ',')"
    "   FROM input WHERE diff_body IS NOT NULL RETURNING same)" COUNT_FINISHED_TASKS_SQL(
        "spent = spent + $16::int8 / 1e6 + 0 * (SELECT count(*) FROM new_documents),"
        " bytes = bytes + (SELECT sum(coalesce(length(body), 0) + coalesce(length(diff_body), 0)) "
        "FROM input),"
        " reuse_key = CASE WHEN $17 AND reuse_key ="
        "   sha256(key || $18 || CASE WHEN compiled THEN $19::bytea ELSE '' END) THEN reuse_key "
        "END,");

static void add_rows(db_array *columns, const wire_report *report, byte_span reuse_key)
{
    /* The one row of a skipped file has the reason where a result has its kinds of finding. */
    const wire_result skipped = {.findings = report->skipped ? SKIP_NAMES[report->skipped] : ""};
    const wire_result *first = &skipped;
    for (size_t i = 0; i == 0 || i < report->results.count; i++) {
        const wire_result *result = report->results.count ? &report->results.items[i] : &skipped;
        bool has_diff = result->diff_json.size > 0;
        first = has_diff ? first : result;
        db_array_add_integer(&columns[POSITION], report->lease.position);
        db_array_add_integer(&columns[ORDINAL], (int64_t)i);
        db_array_add_text(&columns[MODEL], result->model);
        db_array_add_text(&columns[STATUS],
                          result == &skipped ? "skipped" : result_status_name(result->status));
        db_array_add_text(&columns[FINDINGS], result->findings);
        db_array_add(&columns[BODY], result->json.data, result->json.size);
        db_array_add(&columns[REUSE_KEY], i == 0 && report->reusable ? reuse_key.data : NULL,
                     reuse_key.size);
        db_array_add_text(&columns[FIRST_MODEL], first->model);
        db_array_add_text(&columns[FIRST_STATUS], result_status_name(first->status));
        db_array_add_text(&columns[FIRST_FINDINGS], first->findings);
        char same = (char)(result->same == ANSWER_YES);
        db_array_add(&columns[SAME], result->same == ANSWER_UNKNOWN ? NULL : &same, 1);
        db_array_add(&columns[DIFF_BODY], has_diff ? result->diff_json.data : NULL,
                     result->diff_json.size);
        db_array_add_text(&columns[AXIOMS], result->axioms);
    }
}

static void bind_tools(db_params *params, const wire_sync *worker)
{
    const char *compilers = worker->compilers ? worker->compilers : "";
    db_bind_bytes(params, worker->build, strlen(worker->build));
    db_bind_bytes(params, compilers, strlen(compilers));
}

static PGresult *claim(PGconn *db, const wire_report *reports, size_t count,
                       const wire_sync *worker, error_info *err)
{
    db_array columns[] = {{.type = DB_INT4}, {.type = DB_INT4}};
    for (size_t i = 0; i < count; i++) {
        assert(reports[i].lease.job == reports->lease.job);
        db_array_add_integer(&columns[0], reports[i].lease.position);
        db_array_add_integer(&columns[1], reports[i].lease.attempt);
    }
    db_params *params = DB_ROUTINE(DB_INT(reports->lease.job));
    db_bind_arrays(params, columns, 2);
    bind_tools(params, worker);
    PGresult *rows = db_query(db, claim_sql, params, err);
    db_arrays_clear(columns, 2);
    return rows;
}

static bool store_claimed(PGconn *db, wire_report *reports, const PGresult *claimed,
                          const wire_sync *worker, arena *mem, error_info *err)
{
    db_array addresses = {.type = DB_TEXT};
    db_array columns[COLUMN_COUNT] = {{DB_INT4},  {DB_INT4},  {DB_TEXT}, {DB_TEXT}, {DB_TEXT},
                                      {DB_BYTEA}, {DB_BYTEA}, {DB_TEXT}, {DB_TEXT}, {DB_TEXT},
                                      {DB_BOOL},  {DB_BYTEA}, {DB_TEXT}};
    const wire_report *previous = NULL;
    int64_t microseconds = 0;
    bool are_reusable = true;
    int64_t whole_bytes = 0;
    bool ok = true;
    for (int row = 0; ok && row < PQntuples(claimed); row++) {
        wire_report *report = &reports[db_integer(claimed, row, 0)];
        if (previous && previous->lease.position == report->lease.position)
            continue;
        bool is_whole = false;
        ok = wholes_store(db, report, mem, &is_whole, &whole_bytes, err);
        if (!ok || !is_whole)
            continue;
        add_rows(columns, report, db_bytes(claimed, row, 1));
        db_array_add_text(&addresses, db_text(claimed, row, 2));
        previous = report;
        microseconds += report->microseconds;
        are_reusable &= report->reusable;
    }
    db_params *params = DB_ROUTINE(DB_INT(reports->lease.job));
    db_bind_arrays(params, &addresses, 1);
    db_bind_arrays(params, columns, COLUMN_COUNT);
    db_bind_integer(params, microseconds);
    db_bind_integer(params, are_reusable);
    bind_tools(params, worker);
    ok = ok && (!previous || db_execute(db, store_sql, params, err)) &&
         (whole_bytes == 0 ||
          db_execute(db, "UPDATE jobs SET bytes = bytes + $2 WHERE number = $1",
                     DB_PARAMS(DB_INT(reports->lease.job), DB_INT(whole_bytes)), err));
    db_arrays_clear(&addresses, 1);
    db_arrays_clear(columns, COLUMN_COUNT);
    return ok;
}

static bool store_for_job(PGconn *db, wire_report *reports, size_t count, const wire_sync *worker,
                          arena *mem, error_info *err)
{
    /* The broker's other writes can be lost without harm, and do not wait for the disk. */
    if (!db_script(db, "BEGIN; SET LOCAL synchronous_commit TO DEFAULT", err))
        return false;
    static const char lock_sql[] = "SELECT pg_advisory_xact_lock_shared($1),"
                                   " pg_advisory_xact_lock_shared(" DB_CONTENT_LOCK ")";
    bool locked = db_execute(db, lock_sql, DB_ROUTINE(DB_INT(reports->lease.job)), err);
    PGresult *claimed = locked ? claim(db, reports, count, worker, err) : NULL;
    bool ok = claimed && store_claimed(db, reports, claimed, worker, mem, err);
    PQclear(claimed);
    return db_end_transaction(db, ok, err);
}

static int compare_reports(const void *left, const void *right)
{
    return wire_compare_leases(&((const wire_report *)left)->lease,
                               &((const wire_report *)right)->lease);
}

bool reports_store(PGconn *db, wire_report *reports, size_t count, const wire_sync *worker,
                   arena *mem, error_info *err)
{
    if (count > 1)
        qsort(reports, count, sizeof *reports, compare_reports);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && reports[end].lease.job == reports[first].lease.job)
            end++;
        if (!store_for_job(db, reports + first, end - first, worker, mem, err))
            return false;
    }
    return true;
}
