/* Says why nothing orders two racing accesses in one execution, and what would. */
#ifndef WORKER_FINDINGS_RACE_CAUSE_H
#define WORKER_FINDINGS_RACE_CAUSE_H

#include "worker/findings/advice.h"

/* Fills `cause`, `why` and `fix`. The accesses are of two different threads. */
void race_cause_explain(explainer *out, const execution *found, uint32_t first, uint32_t second,
                        result_finding *finding);

/* The same for any events, of which the first of `pair` ran first. `sources` gives each read's
 * write, and `calls` is NULL in a litmus test. */
void race_cause_explain_among(explainer *out, const candidate *graph, const uint32_t *sources,
                              const uint32_t pair[2], const race_calls *calls,
                              result_finding *finding);

#endif
