/* Says in a result what the analysis of variation has found. */
#ifndef WORKER_CHECK_VARIATIONS_H
#define WORKER_CHECK_VARIATIONS_H

#include "worker/findings/explain.h"
#include "worker/search/prove/variation/variation.h"

/* Lists the buffers that may end differently. `map` may be NULL, and then there is no list. */
void variations_report(explainer *out, const launch *kernel, const variation_map *map,
                       check_result *result);

/* Why one execution does not give the terms of the final condition, or NULL if it does. */
const char *variations_explain_terms(explainer *out, const launch *kernel,
                                     const variation_map *map);

#endif
