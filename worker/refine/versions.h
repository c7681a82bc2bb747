/* Compares two versions of a kernel on every launch and input that is stated or guessed. Only what
 * was stated can give a pass. */
#ifndef WORKER_REFINE_VERSIONS_H
#define WORKER_REFINE_VERSIONS_H

#include "worker/refine/bisect.h"
#include "worker/refine/pairing.h"

typedef struct {
    const refine_request *request;
    result_refinement *summary;    /* gets the pass that adds the behaviour */
    kernel_case cases[SIDE_COUNT]; /* as in kernel_pair */
    object_pairing pairing;
    compiled_version compiled; /* if passes have made the second of the first */
} version_pair;

/* Fills all but the result's file, name, model and tools. False only if the machine's memory is
 * out. */
bool versions_compare(const version_pair *pair, check_result *result);

#endif
