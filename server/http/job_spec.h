/* What a client asks for in a job, read from either kind of body. */
#ifndef SERVER_HTTP_JOB_SPEC_H
#define SERVER_HTTP_JOB_SPEC_H

#include "common/base/arena.h"
#include "server/http/upload.h"

typedef struct {
    arena *mem;
    LIST(const char *) models;
    check_options options;
    bool no_cache;
    int priority;
    json_t *labels;
} job_spec;

/* The options of a job that gives none: the usual defaults, lowered to the server's caps. */
check_options job_spec_default_options(const settings *config);

/* Reads the request's upload. A value past one of the server's caps is an ERROR_LIMIT. Free `spec`
 * even if this fails. */
bool job_spec_read(job_spec *spec, const request *call, error_info *err);
void job_spec_free(job_spec *spec);

/* Adds a label, written KEY=VALUE, to an object. */
bool job_spec_add_label(json_t *labels, const char *text, error_info *err);

#endif
