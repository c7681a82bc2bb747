/* Writes up the findings that the tallies of a search hold. */
#ifndef WORKER_ANALYSIS_FINDINGS_H
#define WORKER_ANALYSIS_FINDINGS_H

#include "worker/analysis/describe.h"
#include "worker/analysis/tally.h"
#include "worker/enumerate/search.h"

/* `total` has the counts and stops of all threads. The result's `complete` must be set. */
void findings_report(describer *out, search *done, const tally *total, check_result *result);

#endif
