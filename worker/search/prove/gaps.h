/* Says why a goal is not proved. */
#ifndef WORKER_SEARCH_PROVE_GAPS_H
#define WORKER_SEARCH_PROVE_GAPS_H

#include "worker/search/prove/analysis.h"

/* It has no example, and outlives the analysis. */
proof_gap gap_of_goal(analysis *on, const goal *failed, answer given);

/* For an analysis that has no summary. */
proof_gap gap_of_refusal(analysis *on);

#endif
