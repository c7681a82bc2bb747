/* Stores a new job: all of it or none. */
#ifndef SERVER_STORE_SUBMIT_H
#define SERVER_STORE_SUBMIT_H

#include "common/bundle/bundle.h"
#include "common/protocol/wire.h"
#include "server/store/jobs.h"
#include "server/store/quota.h"

typedef struct {
    const bundle *inputs;
    wire_setup setup;
    const check_options *options;
    const char *labels;          /* a JSON object */
    const char *idempotency_key; /* or NULL */
    size_t stored_model_count;   /* the last files of the setup, which the request did not hold */
    bool no_cache;
    int priority;
    const token *owner;
} job_request;

typedef enum {
    SUBMIT_CREATED,
    SUBMIT_REPEATED,  /* an earlier request had the same key and content */
    SUBMIT_KEY_TAKEN, /* an earlier request had the same key and other content */
} submit_outcome;

typedef struct {
    submit_outcome outcome;
    quota_verdict quota; /* tells, after a failure, whether a limit was the cause */
    int64_t number;
    char id[JOB_ID_LENGTH + 1];
} submit_receipt;

/* A task that the checker `build` has finished before gets those results at once. */
bool submit_job(PGconn *db, const job_request *request, const char *build, submit_receipt *receipt,
                error_info *err);

#endif
