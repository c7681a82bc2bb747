/* Finds the launches on which two versions are compared, and the faults that the first has anyway.
 */
#ifndef WORKER_REFINE_FIRST_VERSION_H
#define WORKER_REFINE_FIRST_VERSION_H

#include "worker/check/trial.h"

typedef struct {
    /* With a launch at which it is clean, if there is one. It has only the findings that no open
     * input can have caused. */
    check_result result;
    launch_sizes suitable[MOST_SHAPES]; /* the likeliest first */
    size_t suitable_count;
} first_version;

/* False only if the machine's memory is out. */
bool first_version_search(first_version *found, const kernel_case *job);

#endif
