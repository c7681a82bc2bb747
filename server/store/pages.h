/* Pages of a job's results or diffs, in input order. A page costs the same wherever it starts. */
#ifndef SERVER_STORE_PAGES_H
#define SERVER_STORE_PAGES_H

#include "server/store/postgres/db.h"

/* What a page will hold, which is known before any of it is read. Free `rows` with PQclear. */
typedef struct {
    PGresult *rows; /* the first `count` are its entries */
    int count;
    size_t documents, sources; /* the bytes that reading it brings into memory */
    size_t sent;
    int64_t tasks; /* of the job */
} page_plan;

/* The bytes of one entry: its JSON as it is stored and whole, and its file's content. */
typedef struct {
    size_t documents, wholes, sources;
} page_entry;

/* False if the page is full. */
bool page_plan_add(page_plan *plan, bool is_abridged, page_entry entry);

/* What is asked of any page. Each text is NULL for any. */
typedef struct {
    const char *job;
    int64_t limit;
    const char *status, *model, *finding;
    const char *same; /* of a diff: "true", "false" or "null" */
    bool is_abridged;
} page_query;

typedef struct {
    page_query query;                      /* a diff matches if either side does */
    bool has_diffs;                        /* and not results */
    int64_t after_position, after_ordinal; /* -1 for the first page */
} page_request;

/* False if `text` is not a cursor that a page gave. */
bool pages_set_cursor(page_request *request, const char *text);

/* The plan has no `rows` if there is no such job. */
bool pages_plan(PGconn *db, const page_request *request, page_plan *plan, error_info *err);

/* Appends the page's JSON to `out`. Unless it is abridged, it has a mark for each whole text. */
bool pages_read(PGconn *db, const page_request *request, const page_plan *plan, byte_buffer *out,
                error_info *err);

#endif
