/* Makes a record of each finding that the accumulators of a search hold, and has it worded. */
#ifndef WORKER_SEARCH_AXIOMATIC_FINDINGS_H
#define WORKER_SEARCH_AXIOMATIC_FINDINGS_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/accumulator.h"
#include "worker/search/axiomatic/enumerate/search.h"

/* `total` has the counts and stops of all threads. The result's limit must be set. */
void findings_report(explainer *out, search *done, const accumulator *total, check_result *result);

#endif
