/* A job's models, options and support files, as a worker and its children hold them. */
#ifndef WORKER_DAEMON_SETUP_H
#define WORKER_DAEMON_SETUP_H

#include "common/options/options.h"
#include "common/protocol/wire.h"

typedef struct {
    arena *mem;
    byte_span message;
    wire_setup fields;
    check_options options;
    error_info problem; /* not ERROR_NONE if this build refuses the options */
} job_setup;

/* Copies a SETUP message. NULL if it is malformed or memory is out. */
job_setup *setup_create(byte_span message);
void setup_destroy(job_setup *setup);

#endif
