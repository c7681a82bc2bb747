#include "server/store/files.h"

#include "common/protocol/task.h"
#include "server/store/wholes.h"

#include <inttypes.h>
#include <jansson.h>
#include <sodium.h>

/* The most tasks that one page scans. Filters on two tables cost a lookup for each task, and so get
 * the lower limit. */
enum { SCAN_TASKS = 50000, SHORT_SCAN_TASKS = 5000 };

#define JOB_SQL "(SELECT rows_of FROM jobs WHERE id = $1)"
#define WINDOW_SQL                                                                                 \
    " WHERE job = " JOB_SQL " AND position > $2::int4 AND position <= $2::int4 + $3::int8"

/* Each filter gives positions in order from one index; `OFFSET 0` rules out any other plan. */
#define RESULT_TEST                                                                                \
    " AND ($5::text IS NULL OR status = $5) AND ($6::text IS NULL OR model = $6)"                  \
    " AND ($7::text IS NULL OR $7 = ANY (findings))"
#define DIFF_TEST                                                                                  \
    " AND ($8::text IS NULL OR coalesce(same::text, 'null') = $8)"                                 \
    " AND ($9::text IS NULL OR $9 = ANY (axioms))"
#define NAME_TEST " AND ($10::text IS NULL OR strpos(lower(file), lower($10)) > 0)"
#define SAME_TASK " WHERE job = " JOB_SQL " AND position = p.position"
#define CHOOSE_SQL(table, test)                                                                    \
    "SELECT position FROM (SELECT DISTINCT position FROM " table WINDOW_SQL test                   \
    " ORDER BY position OFFSET 0) p"                                                               \
    " WHERE (coalesce($5, $6, $7) IS NULL OR EXISTS (SELECT FROM task_results" SAME_TASK           \
        RESULT_TEST " OFFSET 0)"                                                                   \
    "   OR $12 AND NOT EXISTS (SELECT FROM task_results" SAME_TASK " OFFSET 0))"                   \
    " AND (coalesce($8, $9) IS NULL OR EXISTS (SELECT FROM task_diffs" SAME_TASK DIFF_TEST         \
    " OFFSET 0))"                                                                                  \
    " AND ($10::text IS NULL OR EXISTS (SELECT FROM tasks" SAME_TASK NAME_TEST " OFFSET 0))"       \
    " AND ($11::uuid IS NULL OR NOT EXISTS (SELECT FROM (SELECT ARRAY(SELECT document FROM "       \
    "task_results" SAME_TASK "     ORDER BY ordinal) AS documents OFFSET 0) ours, LATERAL "        \
    "(SELECT job, position FROM task_results"                                                      \
    "     WHERE document = documents[1] AND job + 0 = (SELECT rows_of FROM jobs WHERE id = $11) "  \
    "OFFSET 0) twin"                                                                               \
    "   WHERE documents = ARRAY(SELECT document FROM task_results WHERE job = twin.job"            \
    "     AND position = twin.position ORDER BY ordinal) OFFSET 0)) ORDER BY position LIMIT $4"

#define CACHED_SQL "(r.cached OR (SELECT rows_of <> number FROM jobs WHERE id = $1))"
#define DOCUMENT_SQL ", LATERAL (SELECT * FROM documents WHERE hash = document OFFSET 0) d"
#define OF_TASK " WHERE job = t.job AND position = t.position"

/* Sizes come first, so that no body is read for a row that will not be sent. */
#define PLAN_SQL(table, test)                                                                      \
    "SELECT position, size, whole_size, CASE WHEN $13 THEN (SELECT (SELECT length(content)"        \
    "   FROM sources WHERE hash = source) FROM tasks" SAME_TASK ") END"                            \
    " FROM (" CHOOSE_SQL(table, test) ") p, LATERAL (SELECT sum(size) AS size,"                    \
                                      "   sum(coalesce(whole_size, size)) AS whole_size FROM "     \
                                      "(SELECT document FROM task_results" SAME_TASK               \
                                      "   UNION ALL SELECT document FROM task_diffs" SAME_TASK     \
                                      ") r" DOCUMENT_SQL ") sizes ORDER BY position"

#define FILES_SQL(result, diff)                                                                    \
    "SELECT position, to_json(file)::text, EXISTS (SELECT FROM task_results" OF_TASK " OFFSET 0)," \
    "   (SELECT string_agg(" result                                                                \
    ", ',' ORDER BY ordinal) FROM task_results r" DOCUMENT_SQL OF_TASK "),"                        \
    "   (SELECT string_agg(" diff ", ',' ORDER BY ordinal) FROM task_diffs x" OF_TASK "),"         \
    "   CASE WHEN $3 THEN (SELECT content FROM sources WHERE hash = source) END, archive,"         \
    "   (SELECT coalesce(findings[1], 'no_kernel') FROM task_results" OF_TASK                      \
    "    AND ordinal = 0 AND status = 'skipped')"                                                  \
    " FROM (SELECT t.* FROM unnest($2::int4[]) p (position),"                                      \
    "   LATERAL (SELECT * FROM tasks" SAME_TASK " OFFSET 0) t) t ORDER BY position"

#define DOCUMENTS_SQL(text)                                                                        \
    FILES_SQL("left(" text ", -1) || ',\"cached\":' || " CACHED_SQL " || '}'",                     \
              "(SELECT " text " FROM documents WHERE hash = x.document)")

static const char whole_sql[] = DOCUMENTS_SQL(WHOLE_OR_BODY_SQL);
static const char abridged_sql[] = DOCUMENTS_SQL("body::text");

static const char brief_sql[] =
    FILES_SQL("(SELECT json_build_object('name', name, 'model', r.model, 'status', r.status, "
              "'findings', r.findings,"
              "   'observation', condition -> 'observation', 'complete', complete,"
              "   'tested', law -> 'tested', 'limit', \"limit\" -> 'kind')::text"
              " FROM json_to_record(body) AS"
              " (name text, condition json, complete boolean, law json, \"limit\" json))",
              "json_build_object('models', models, 'same', same, 'axioms', axioms)::text");

enum { POSITION, FILE_NAME, IS_DONE, RESULTS, DIFFS, CONTENT, ARCHIVE, SKIPPED };

/* JSON takes six bytes for most control characters. */
static bool would_double(byte_span text)
{
    size_t added = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char each = (unsigned char)text.data[i];
        added += each < ' ' && each != '\n' && each != '\r' && each != '\t' ? 5 : 0;
    }
    return added > text.size;
}

void files_write_content(byte_buffer *out, byte_span content)
{
    if (bytes_are_text(content) && !would_double(content)) {
        bytes_add_text(out, ",\"content\":");
        json_t *text = json_stringn_nocheck(content.data, content.size);
        bytes_add_json(out, text, JSON_ENCODE_ANY);
        json_decref(text);
        return;
    }
    bytes_add_text(out, ",\"encoding\":\"base64\",\"content\":\"");
    size_t size = sodium_base64_ENCODED_LEN(content.size, sodium_base64_VARIANT_ORIGINAL);
    char *room = bytes_reserve(out, size);
    if (room) {
        sodium_bin2base64(room, size, (const uint8_t *)content.data, content.size,
                          sodium_base64_VARIANT_ORIGINAL);
        out->size += size - 1;
    }
    bytes_add_text(out, "\"");
}

static void write_task(byte_buffer *out, byte_span stored)
{
    opened_task task;
    out->failed |= !task_open(&task, &(source_text){"", stored.data, stored.size});
    files_write_content(out, (byte_span){task.source.text, task.source.size});
    const source_text *before = &task.before.source;
    if (before->name) {
        bytes_add_format(out, ",\"before\":{\"archive\":%" PRIu32, task.before.archive);
        files_write_content(out, (byte_span){before->text, before->size});
        bytes_add_text(out, "}");
    }
    task_close(&task);
}

static void write_file(const PGresult *rows, int row, files_detail detail, byte_buffer *out)
{
    bytes_add_format(out, "%s\n{\"position\":%" PRId64 ",\"file\":%s,\"done\":%s,\"results\":[",
                     row ? "," : "", db_integer(rows, row, POSITION), db_text(rows, row, FILE_NAME),
                     db_integer(rows, row, IS_DONE) ? "true" : "false");
    bytes_add_text(out, PQgetvalue(rows, row, RESULTS));
    bytes_add_text(out, "],\"diffs\":[");
    bytes_add_text(out, PQgetvalue(rows, row, DIFFS));
    bytes_add_text(out, "]");
    if (db_text(rows, row, SKIPPED))
        bytes_add_format(out, ",\"skipped\":\"%s\"", db_text(rows, row, SKIPPED));
    if (detail == DETAIL_SOURCES) {
        bytes_add_format(out, ",\"archive\":%" PRId64, db_integer(rows, row, ARCHIVE));
        write_task(out, db_bytes(rows, row, CONTENT));
    }
    bytes_add_text(out, "}");
}

static bool tests_results(const files_request *request)
{
    return request->query.status || request->query.model || request->query.finding;
}

static bool tests_diffs(const files_request *request)
{
    return request->query.same || request->axiom;
}

static int64_t scan_limit(const files_request *request)
{
    int tables = tests_results(request) + tests_diffs(request) +
                 (request->search || request->takes_unchecked);
    return tables > 1 ? SHORT_SCAN_TASKS : SCAN_TASKS;
}

/* The parameters $5 to $10. */
#define FILTERS(request)                                                                           \
    (request)->query.status, (request)->query.model, (request)->query.finding,                     \
        (request)->query.same, (request)->axiom, (request)->search

static PGresult *choose(PGconn *db, const files_request *request, error_info *err)
{
    const char *sql = PLAN_SQL("tasks", NAME_TEST);
    bool scans_tasks = request->search || request->takes_unchecked;
    if (!scans_tasks && tests_diffs(request))
        sql = PLAN_SQL("task_diffs", DIFF_TEST);
    else if (!scans_tasks && tests_results(request))
        sql = PLAN_SQL("task_results", RESULT_TEST);
    db_params *params =
        DB_PARAMS(request->query.job, DB_INT(request->after), DB_INT(scan_limit(request)),
                  DB_INT(request->query.limit + 1), FILTERS(request), request->unlike,
                  DB_INT(request->takes_unchecked), DB_INT(request->detail == DETAIL_SOURCES));
    return db_query(db, sql, params, err);
}

bool files_plan(PGconn *db, const files_request *request, page_plan *plan, error_info *err)
{
    *plan = (page_plan){choose(db, request, err)};
    for (int row = 0; row < PQntuples(plan->rows) && row < request->query.limit; row++) {
        page_entry entry = {(size_t)db_integer(plan->rows, row, 1),
                            (size_t)db_integer(plan->rows, row, 2),
                            (size_t)db_integer(plan->rows, row, 3)};
        /* A brief entry is a small part of its documents. */
        if (request->detail == DETAIL_BRIEF)
            entry.wholes = entry.documents /= 4;
        if (!page_plan_add(plan, request->query.is_abridged, entry))
            break;
    }
    return plan->rows != NULL;
}

static PGresult *fetch(PGconn *db, const files_request *request, const page_plan *plan,
                       error_info *err)
{
    db_array positions = {.type = DB_INT4};
    for (int row = 0; row < plan->count; row++)
        db_array_add_integer(&positions, db_integer(plan->rows, row, 0));
    db_params *params = DB_PARAMS(request->query.job);
    db_bind_arrays(params, &positions, 1);
    db_bind_integer(params, request->detail == DETAIL_SOURCES);
    const char *sql = request->query.is_abridged ? abridged_sql : whole_sql;
    PGresult *rows = db_query(db, request->detail == DETAIL_BRIEF ? brief_sql : sql, params, err);
    db_arrays_clear(&positions, 1);
    return rows;
}

static bool write_next(PGconn *db, const files_request *request, int64_t last, byte_buffer *out,
                       error_info *err)
{
    bool has_more = false;
    if (!db_exists(db, "SELECT FROM jobs WHERE id = $1 AND tasks - 1 > $2::int8",
                   DB_PARAMS(request->query.job, DB_INT(last)), &has_more, err))
        return false;
    if (has_more)
        bytes_add_format(out, "],\"next\":\"%" PRId64 "\"}\n", last);
    else
        bytes_add_text(out, "],\"next\":null}\n");
    return !out->failed || error_no_memory(err);
}

bool files_read(PGconn *db, const files_request *request, const page_plan *plan, byte_buffer *out,
                error_info *err)
{
    PGresult *rows = fetch(db, request, plan, err);
    int count = PQntuples(rows);
    bytes_add_text(out, "{\"files\":[");
    for (int row = 0; row < count; row++)
        write_file(rows, row, request->detail, out);
    int64_t last = count > 0 && count < PQntuples(plan->rows)
                       ? db_integer(rows, count - 1, POSITION)
                       : request->after + scan_limit(request);
    bool ok = rows && write_next(db, request, last, out, err);
    PQclear(rows);
    return ok;
}

/* Each filter gives its positions from one scan, and a file matches if all of them give it. So the
 * time grows with the job alone, whatever the planner believes. */
static const char count_sql[] =
    "WITH matching AS (SELECT position FROM ("
    "   SELECT position FROM tasks WHERE job = " JOB_SQL NAME_TEST
    "   UNION ALL (SELECT position FROM task_results WHERE coalesce($5, $6, $7) IS NOT NULL"
    "       AND job = " JOB_SQL RESULT_TEST
    "     UNION (SELECT position FROM tasks WHERE $11 AND job = " JOB_SQL
    "       EXCEPT SELECT position FROM task_results WHERE $11 AND job = " JOB_SQL "))"
    "   UNION ALL SELECT DISTINCT position FROM task_diffs WHERE coalesce($8, $9) IS NOT NULL"
    "       AND job = " JOB_SQL DIFF_TEST ") given GROUP BY position HAVING count(*) = $3)"
    " SELECT json_build_object('total', count(*),"
    "   'before', count(*) FILTER (WHERE position <= $2::int4),"
    "   'previous', (SELECT position::text FROM matching WHERE position <= $2::int4"
    "     ORDER BY matching.position DESC OFFSET $4 LIMIT 1))::text FROM matching";

bool files_count(PGconn *db, const files_request *request, byte_buffer *out, error_info *err)
{
    int tables = 1 + tests_results(request) + tests_diffs(request);
    db_params *params =
        DB_PARAMS(request->query.job, DB_INT(request->after), DB_INT(tables),
                  DB_INT(request->query.limit), FILTERS(request), DB_INT(request->takes_unchecked));
    return db_query_line(db, count_sql, params, out, err);
}

static const char axioms_sql[] =
    "SELECT json_build_object('axioms',"
    "   coalesce(json_agg(a ORDER BY differences DESC, axiom), '[]'))::text"
    " FROM (SELECT axiom, sum(n) AS differences FROM (SELECT axioms, count(*) AS n FROM task_diffs"
    "   WHERE job = " JOB_SQL " AND NOT same GROUP BY axioms) sets,"
    "   unnest(axioms) axiom GROUP BY axiom) a";

bool files_count_axioms(PGconn *db, const char *job, byte_buffer *out, error_info *err)
{
    return db_query_line(db, axioms_sql, DB_PARAMS(job), out, err);
}
