/* A job file by file, in input order. The functions here take the id of a job, and give nothing if
 * there is no such job. */
#ifndef SERVER_STORE_FILES_H
#define SERVER_STORE_FILES_H

#include "server/store/pages.h"

typedef enum {
    DETAIL_BRIEF,   /* of each result and diff, only what a matrix shows */
    DETAIL_RESULTS, /* the whole results and diffs */
    DETAIL_SOURCES, /* and the file's content */
} files_detail;

typedef struct {
    page_query query; /* a file matches if one of its results, or diffs, does */
    int64_t after;    /* a position; -1 for the first page */
    files_detail detail;
    /* Each text is NULL for any. */
    const char *axiom;
    const char *search;   /* a part of the file's name */
    const char *unlike;   /* a job; a file is left out if that job has exactly its results */
    bool takes_unchecked; /* a file with no results yet passes `status` and `model` */
} files_request;

bool files_plan(PGconn *db, const files_request *request, page_plan *plan, error_info *err);

/* Appends {"files": [...], "next": cursor or null} to `out`, with marks as in pages_read. */
bool files_read(PGconn *db, const files_request *request, const page_plan *plan, byte_buffer *out,
                error_info *err);

/* Appends {"total", "before", "previous"}, as jobs_count gives them. It reads the whole job. */
bool files_count(PGconn *db, const files_request *request, byte_buffer *out, error_info *err);

/* Appends a comma and the member "content", and "encoding" if it needs one, as in an upload. */
void files_write_content(byte_buffer *out, byte_span content);

/* Appends {"axioms": [{"axiom", "differences"}]}, the most frequent first. */
bool files_count_axioms(PGconn *db, const char *job, byte_buffer *out, error_info *err);

#endif
