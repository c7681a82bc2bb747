/* Writes up the findings that the tallies of a search hold. */
#ifndef WORKER_SEARCH_AXIOMATIC_FINDINGS_H
#define WORKER_SEARCH_AXIOMATIC_FINDINGS_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/accumulator.h"
#include "worker/search/axiomatic/enumerate/search.h"

/* `total` has the counts and stops of all threads. The result's `complete` must be set. */
void findings_report(explainer *out, search *done, const accumulator *total, check_result *result);

#endif
