/* Reads a job's files from the pages of GET /v1/jobs/ID/files, which the caller fetches. Their
 * results may be abridged. */
#ifndef COMMON_PROTOCOL_JOB_READER_H
#define COMMON_PROTOCOL_JOB_READER_H

#include "common/result/abridged.h"

typedef struct {
    const json_t *job;
    const source_headers *headers; /* the job's if the pages have sources, or NULL */
    void *context;
    /* Gives the page after a cursor, which is NULL for the first; or NULL on failure. */
    json_t *(*fetch)(void *context, const char *after, error_info *err);
    /* Gets each file. One that a cancelled job never reached is `incomplete`.
     * `source` is NULL if the pages have none. */
    bool (*take)(void *context, const file_report *report, const source_text *source,
                 error_info *err);
    whole_source wholes;
} job_reader;

bool job_reader_run(job_reader *reader, error_info *err);

/* The files with this role in an answer of /support. They live in `mem`, and borrow from
 * `support`. */
bool job_reader_support(source_headers *files, const json_t *support, const char *role, arena *mem);

#endif
