/* The hashes by which a job's files, tasks and request are recognised when they come again. */
#ifndef SERVER_STORE_CACHE_KEYS_H
#define SERVER_STORE_CACHE_KEYS_H

#include "server/store/submit.h"

typedef struct {
    uint8_t bytes[DB_HASH_BYTES];
} hash;

/* A job's files are numbered: the inputs, then the models, and then the headers. */
typedef struct {
    const job_request *request;
    size_t input_count, first_header, file_count;
    source_headers headers;
    hash *sources;        /* of each file's content */
    hash setup, included; /* of the options and models, and of the headers */
    hash all_tasks, whole_request;
    bool has_compiled;
} cache_keys;

/* The caller frees `sources`, even if this fails. */
bool cache_keys_compute(cache_keys *self, const job_request *request, error_info *err);

/* Of an input and all that it is checked with. It is not stored, to save memory in large jobs. */
hash cache_keys_task(const cache_keys *job, size_t index);

const source_text *cache_keys_file(const cache_keys *job, size_t index);

#endif
