/* Pages of a job's results or diffs, in input order. A page costs the same wherever it starts. */
#ifndef SERVER_STORE_PAGES_H
#define SERVER_STORE_PAGES_H

#include "server/store/db.h"

typedef enum { PAGE_RESULTS, PAGE_DIFFS } page_kind;

typedef struct {
    page_kind kind;
    const char *job;
    int64_t after_position, after_ordinal; /* -1 for the first page */
    int64_t limit;
    /* Each is NULL for any. A diff matches if either side does. */
    const char *status, *model, *finding;
    const char *same; /* of a diff: "true", "false" or "null" */
} page_request;

/* False if `text` is not a cursor that a page gave. */
bool pages_set_cursor(page_request *request, const char *text);

/* Appends the page's JSON to `out`, unless there is no such job. */
bool pages_read(PGconn *db, const page_request *request, byte_buffer *out, bool *found,
                error_info *err);

#endif
