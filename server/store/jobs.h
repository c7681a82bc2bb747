/* Reading, cancelling and deleting jobs.
 *
 * Whoever changes a job's tasks or results first takes the advisory lock of its `rows_of`: shared
 * to store reports, and exclusive to end the job. The row in `jobs` is locked last, and the lease
 * operations in queue.h never wait for a lock. So nothing deadlocks. */
#ifndef SERVER_STORE_JOBS_H
#define SERVER_STORE_JOBS_H

#include "common/result/result.h"
#include "server/store/tokens.h"

#include <jansson.h>

/* Notifications, which are only hints: the first has no payload, and the second a job's id. */
#define CHANNEL_WORK "phasecheck_work"
#define CHANNEL_ENDED "phasecheck_ended"

/* How many jobs share the workers at a time; the oldest are chosen. */
#define SHARING_JOBS "100"

enum { JOB_ID_LENGTH = 36, JOB_MOST_PRIORITY = 100 };

/* The functions below take only an id that passes this. */
bool jobs_is_id(const char *text);
bool jobs_is_state(const char *text);

/* Whether the job exists and `viewer` may see it. A job's team and owner never change, so the
 * answer holds for as long as the job does. */
bool jobs_is_visible(PGconn *db, const token *viewer, const char *id, bool *is_visible,
                     error_info *err);

/* Gives the public JSON object, which the caller owns, or NULL in `*job` if there is none. */
bool jobs_get(PGconn *db, const char *id, json_t **job, error_info *err);
bool jobs_has_ended(const json_t *job);
bool jobs_was_cancelled(const json_t *job);

/* The counts that decide an ended job's exit code. Being cancelled counts as one incomplete result.
 * Skipping every file, or lacking a kernel that was asked for, counts as one error. */
void jobs_count_statuses(const json_t *job, uint64_t counts[STATUS_COUNT]);

typedef struct {
    const token *viewer; /* only the jobs that it may see match */
    int64_t after;       /* a cursor; INT64_MAX for the first page */
    int64_t limit;
    const char *state;  /* or NULL */
    const char *labels; /* a JSON object that the job's labels must contain */
    const char *search; /* whole labels, and parts of its id, models, owner and so on; or NULL */
} job_filter;

/* Lowers the filter's limit to the jobs that fit in a page, and gives a bound on their bytes. */
bool jobs_plan(PGconn *db, job_filter *filter, size_t *bytes, error_info *err);

/* Appends {"jobs": [...], "next": cursor or null} to `out`, the newest first. */
bool jobs_list(PGconn *db, const job_filter *filter, byte_buffer *out, error_info *err);

/* Appends {"total", "before", "previous"}: how many jobs match, how many of them come before the
 * filter's page, and the cursor of the page before it, which is null for the first page. */
bool jobs_count(PGconn *db, const job_filter *filter, byte_buffer *out, error_info *err);

/* Does nothing to a job that has ended or does not exist. */
bool jobs_cancel(PGconn *db, const char *id, error_info *err);

bool jobs_delete(PGconn *db, const char *id, bool *found, error_info *err);

#endif
