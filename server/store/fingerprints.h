/* The hashes by which a job's files, tasks and request are recognised when they come again. */
#ifndef SERVER_STORE_FINGERPRINTS_H
#define SERVER_STORE_FINGERPRINTS_H

#include "server/store/submit.h"

typedef struct {
    uint8_t bytes[DB_HASH_BYTES];
} hash;

/* A job's files are numbered: the inputs, then the models, and then the headers. */
typedef struct {
    const job_request *request;
    size_t input_count, first_header, file_count;
    source_headers headers;
    hash *sources; /* of each file's content */
    hash *tasks;   /* of each input, and all that it is checked with */
    hash all_tasks, whole_request;
    bool has_compiled;
} fingerprints;

bool fingerprints_take(fingerprints *self, const job_request *request, error_info *err);
void fingerprints_free(fingerprints *self);

const source_text *fingerprints_file(const fingerprints *job, size_t index);

#endif
