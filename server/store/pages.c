#include "server/store/pages.h"

#include "server/store/wholes.h"

#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* The tasks that one page looks through, so that a filter which matches little takes no longer in a
 * larger job. */
#define SCAN_TASKS 50000
#define AS_TEXT(number) #number
#define SCAN_SQL(tasks) " AND position <= $2::int4 + " AS_TEXT(tasks) "::int8"

/* One row more than the limit tells whether there is a next page. */
#define PAGE_SQL(table, cached, filter)                                                            \
    "SELECT position, ordinal, cached, document, size, coalesce(whole_size, size)"                 \
    " FROM (SELECT position, ordinal, document, " cached " AS cached FROM " table                  \
    "   WHERE job = $1 AND (position, ordinal) > ($2::int4, $3::int4) AND " filter                 \
    SCAN_SQL(SCAN_TASKS) "   ORDER BY position, ordinal LIMIT $4 + 1) page,"                       \
                         " LATERAL (SELECT * FROM documents WHERE hash = document OFFSET 0) d"     \
                         " ORDER BY position, ordinal"

static const char results_sql[] = PAGE_SQL("task_results", "cached OR $8",
                                           "document IS NOT NULL AND ($5::text IS NULL OR status = "
                                           "$5) AND ($6::text IS NULL OR model = $6)"
                                           " AND ($7::text IS NULL OR $7 = ANY (findings))");

static const char diffs_sql[] =
    PAGE_SQL("task_diffs", "false",
             "($5::text IS NULL OR $5 = ANY (statuses)) AND ($6::text IS NULL OR $6 = ANY (models))"
             " AND ($7::text IS NULL OR $7 = ANY (findings))"
             " AND ($8::text IS NULL OR coalesce(same::text, 'null') = $8)");

static const char bodies_sql[] =
    "SELECT CASE WHEN $2 THEN body::text ELSE " WHOLE_OR_BODY_SQL " END"
    " FROM unnest($1::bytea[]) WITH ORDINALITY AS page (document, n),"
    " LATERAL (SELECT * FROM documents WHERE hash = document OFFSET 0) d ORDER BY n";

enum { PAGE_BYTES = 16 << 20, ABRIDGED_PAGE_BYTES = 768 << 10 };
enum { POSITION, ORDINAL, CACHED, DOCUMENT, SIZE, WHOLE_SIZE };

bool page_plan_add(page_plan *plan, bool is_abridged, page_entry entry)
{
    size_t sent = entry.sources + (is_abridged ? entry.documents : entry.wholes);
    if (plan->count > 0 && plan->sent + sent > (is_abridged ? ABRIDGED_PAGE_BYTES : PAGE_BYTES))
        return false;
    plan->count++;
    plan->sent += sent;
    plan->documents += entry.documents;
    plan->sources += entry.sources;
    return true;
}

/* Returns what follows the number, or NULL if there is none. */
static const char *read_index(const char *text, int64_t *index)
{
    char *end = NULL;
    *index = strtoll(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *index <= INT32_MAX ? end : NULL;
}

bool pages_set_cursor(page_request *request, const char *text)
{
    const char *rest = read_index(text, &request->after_position);
    rest = rest && *rest == '.' ? read_index(rest + 1, &request->after_ordinal) : NULL;
    return rest && *rest == '\0';
}

static void write_page(const page_request *request, const page_plan *plan, const PGresult *bodies,
                       byte_buffer *out)
{
    assert(plan->count <= PQntuples(plan->rows) && plan->count == PQntuples(bodies));
    const PGresult *rows = plan->rows;
    bytes_add_text(out, request->has_diffs ? "{\"diffs\":[" : "{\"results\":[");
    for (int row = 0; row < plan->count; row++) {
        byte_span body = db_bytes(bodies, row, 0);
        bytes_add_text(out, row > 0 ? ",\n" : "\n");
        bytes_add(out, body.data, body.size - 1); /* all but its closing brace */
        if (!request->has_diffs)
            bytes_add_text(out, db_integer(rows, row, CACHED) ? ",\"cached\":true"
                                                              : ",\"cached\":false");
        bytes_add_text(out, "}");
    }
    char next[64] = "null";
    if (plan->count < PQntuples(rows))
        snprintf(next, sizeof next, "\"%" PRId64 ".%" PRId64 "\"",
                 db_integer(rows, plan->count - 1, POSITION),
                 db_integer(rows, plan->count - 1, ORDINAL));
    else if (request->after_position + SCAN_TASKS + 1 < plan->tasks)
        snprintf(next, sizeof next, "\"%" PRId64 ".%d\"", request->after_position + SCAN_TASKS,
                 INT32_MAX);
    bytes_add_format(out, "],\"next\":%s}\n", next);
}

static bool choose(PGconn *db, const page_request *request, const PGresult *job, page_plan *plan,
                   error_info *err)
{
    db_params *params =
        DB_PARAMS(DB_INT(db_integer(job, 0, 0)), DB_INT(request->after_position),
                  DB_INT(request->after_ordinal), DB_INT(request->query.limit),
                  request->query.status, request->query.model, request->query.finding,
                  request->has_diffs ? request->query.same : DB_INT(db_integer(job, 0, 1)));
    plan->tasks = db_integer(job, 0, 2);
    plan->rows = db_query(db, request->has_diffs ? diffs_sql : results_sql, params, err);
    for (int row = 0; row < PQntuples(plan->rows) && row < request->query.limit; row++)
        if (!page_plan_add(plan, request->query.is_abridged,
                           (page_entry){(size_t)db_integer(plan->rows, row, SIZE),
                                        (size_t)db_integer(plan->rows, row, WHOLE_SIZE)}))
            break;
    return plan->rows != NULL;
}

bool pages_plan(PGconn *db, const page_request *request, page_plan *plan, error_info *err)
{
    *plan = (page_plan){0};
    PGresult *job = db_query(db, "SELECT rows_of, rows_of <> number, tasks FROM jobs WHERE id = $1",
                             DB_PARAMS(request->query.job), err);
    bool ok = PQntuples(job) > 0 ? choose(db, request, job, plan, err) : job != NULL;
    PQclear(job);
    return ok;
}

bool pages_read(PGconn *db, const page_request *request, const page_plan *plan, byte_buffer *out,
                error_info *err)
{
    db_array documents = {.type = DB_BYTEA};
    for (int row = 0; row < plan->count; row++)
        db_array_add(&documents, db_bytes(plan->rows, row, DOCUMENT).data, DB_HASH_BYTES);
    db_params params = {.is_routine = true};
    db_bind_arrays(&params, &documents, 1);
    db_bind_integer(&params, request->query.is_abridged);
    PGresult *bodies = db_query(db, bodies_sql, &params, err);
    db_arrays_clear(&documents, 1);
    bool ok = bodies && (PQntuples(bodies) == plan->count ||
                         error_set(err, ERROR_SYSTEM, NO_POS, "the job was deleted meanwhile"));
    if (ok)
        write_page(request, plan, bodies, out);
    PQclear(bodies);
    return ok && (!out->failed || error_no_memory(err));
}
