/* Whether a file that cannot be checked alone is checked as part of another input. */
#ifndef WORKER_KERNEL_INCLUDERS_H
#define WORKER_KERNEL_INCLUDERS_H

#include "common/bytes.h"
#include "common/options.h"
#include "common/source.h"

typedef struct {
    const source_text *source;
    byte_span includers; /* that may include it, as in an opened_task */
    const source_finder *headers;
    const check_options *options;
} includers_request;

/* True if the file has no directive, and one of the includers compiles and has the file compiled
 * into it, with its kernels if it has any. Such an includer is never skipped for being included, so
 * files cannot excuse each other in a cycle. `err` is set if the answer could not be found. */
bool includers_cover(const includers_request *request, error_info *err);

#endif
