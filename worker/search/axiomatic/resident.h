/* The general search has a slot for every work-group. Under `--resident`, it keeps only the answers
 * that do not depend on that. */
#ifndef WORKER_SEARCH_AXIOMATIC_RESIDENT_H
#define WORKER_SEARCH_AXIOMATIC_RESIDENT_H

#include "worker/findings/explain.h"

/* `wait` is a loop in which some execution waits, or NULL. It makes the result an error. */
void axiomatic_resident_restrict(explainer *out, const launch *kernel, const instruction *wait,
                                 check_result *result);

#endif
