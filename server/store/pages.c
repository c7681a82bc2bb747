#include "server/store/pages.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { PAGE_BYTES = 16 << 20 };

/* The tasks that one page looks through, so that a filter which matches little takes no longer in a
 * larger job. */
#define PAGE_REACH 50000
#define AS_TEXT(number) #number
#define REACH_SQL(tasks) " AND position <= $2::int4 + " AS_TEXT(tasks) "::int8"

/* One row more than the limit tells whether there is a next page. A page also ends early, at the
 * first row without a body, once it has PAGE_BYTES. */
#define PAGE_SQL(table, cached, filter)                                                            \
    "SELECT position, ordinal, cached, CASE WHEN sum(size) OVER w - size < $8"                     \
    "   AND row_number() OVER w <= $4 THEN body END"                                               \
    " FROM (SELECT position, ordinal, document, " cached " AS cached FROM " table                  \
    "   WHERE job = $1 AND (position, ordinal) > ($2::int4, $3::int4)" REACH_SQL(                  \
        PAGE_REACH) " AND " filter "   ORDER BY position, ordinal LIMIT $4 + 1) page,"             \
                    "   LATERAL (SELECT size, body FROM documents WHERE hash = document OFFSET "   \
                    "0) d"                                                                         \
                    " WINDOW w AS (ORDER BY position, ordinal) ORDER BY position, ordinal"

static const char results_sql[] = PAGE_SQL("task_results", "cached OR $9",
                                           "document IS NOT NULL AND ($5::text IS NULL OR status = "
                                           "$5) AND ($6::text IS NULL OR model = $6)"
                                           " AND ($7::text IS NULL OR $7 = ANY (findings))");

static const char diffs_sql[] =
    PAGE_SQL("task_diffs", "false",
             "($5::text IS NULL OR $5 = ANY (statuses)) AND ($6::text IS NULL OR $6 = ANY (models))"
             " AND ($7::text IS NULL OR $7 = ANY (findings))"
             " AND ($9::text IS NULL OR coalesce(same::text, 'null') = $9)");

enum { POSITION, ORDINAL, CACHED, BODY };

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

static void write_row(const PGresult *rows, int row, page_kind kind, byte_buffer *out)
{
    byte_span body = db_bytes(rows, row, BODY);
    bytes_add_text(out, row > 0 ? ",\n" : "\n");
    bytes_add(out, body.data, body.size - 1); /* all but its closing brace */
    if (kind == PAGE_RESULTS)
        bytes_add_text(out,
                       db_integer(rows, row, CACHED) ? ",\"cached\":true" : ",\"cached\":false");
    bytes_add_text(out, "}");
}

static void write_page(const PGresult *rows, const page_request *request, int64_t tasks,
                       byte_buffer *out)
{
    page_kind kind = request->kind;
    bytes_add_text(out, kind == PAGE_RESULTS ? "{\"results\":[" : "{\"diffs\":[");
    int row = 0;
    for (; row < PQntuples(rows) && !PQgetisnull(rows, row, BODY); row++)
        write_row(rows, row, kind, out);
    char next[64] = "null";
    if (row < PQntuples(rows))
        snprintf(next, sizeof next, "\"%" PRId64 ".%" PRId64 "\"",
                 db_integer(rows, row - 1, POSITION), db_integer(rows, row - 1, ORDINAL));
    else if (request->after_position + PAGE_REACH + 1 < tasks)
        snprintf(next, sizeof next, "\"%" PRId64 ".%d\"", request->after_position + PAGE_REACH,
                 INT32_MAX);
    bytes_add_text(out, "],\"next\":");
    bytes_add_text(out, next);
    bytes_add_text(out, "}\n");
}

static bool read_page(PGconn *db, const page_request *request, const PGresult *job,
                      byte_buffer *out, error_info *err)
{
    db_params params = {0};
    db_bind_integer(&params, db_integer(job, 0, 0));
    db_bind_integer(&params, request->after_position);
    db_bind_integer(&params, request->after_ordinal);
    db_bind_integer(&params, request->limit);
    db_bind_text(&params, request->status);
    db_bind_text(&params, request->model);
    db_bind_text(&params, request->finding);
    db_bind_integer(&params, PAGE_BYTES);
    if (request->kind == PAGE_DIFFS)
        db_bind_text(&params, request->same);
    else
        db_bind_integer(&params, db_integer(job, 0, 1));
    PGresult *rows =
        db_query(db, request->kind == PAGE_RESULTS ? results_sql : diffs_sql, &params, err);
    if (!rows)
        return false;
    write_page(rows, request, db_integer(job, 0, 2), out);
    PQclear(rows);
    return !out->failed || error_no_memory(err);
}

bool pages_read(PGconn *db, const page_request *request, byte_buffer *out, bool *found,
                error_info *err)
{
    db_params params = {0};
    db_bind_text(&params, request->job);
    PGresult *job = db_query(db, "SELECT rows_of, rows_of <> number, tasks FROM jobs WHERE id = $1",
                             &params, err);
    *found = PQntuples(job) > 0;
    bool ok = *found ? read_page(db, request, job, out, err) : job != NULL;
    PQclear(job);
    return ok;
}
