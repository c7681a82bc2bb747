/* The paper's question: do a location's plain and atomic accesses fall into ordered phases? */
#ifndef WORKER_ANALYSIS_PHASES_H
#define WORKER_ANALYSIS_PHASES_H

#include "worker/analysis/describe.h"
#include "worker/enumerate/search.h"

/* Fills the result's `phasings` from a search with tallies. `complete` must be set. */
void phases_report(describer *out, search *done, check_result *result);

#endif
