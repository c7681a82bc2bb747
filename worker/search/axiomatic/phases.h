/* Says whether a location's plain and atomic accesses fall into phases that happens-before orders.
 */
#ifndef WORKER_SEARCH_AXIOMATIC_PHASES_H
#define WORKER_SEARCH_AXIOMATIC_PHASES_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/enumerate/search.h"

/* Fills the result's `phasings` from the accumulators. Its limit must be set. */
void phases_report(explainer *out, search *done, check_result *result);

#endif
