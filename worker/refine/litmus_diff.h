/* What differs between the results of one litmus test under two models. */
#ifndef WORKER_REFINE_LITMUS_DIFF_H
#define WORKER_REFINE_LITMUS_DIFF_H

#include "worker/models/models.h"
#include "worker/search/axiomatic/verdict.h"

/* `diff->sides[i].result` must be set, and be the result under `models[i]`. A test that observes
 * nothing is searched again, for its final memory. False only if the machine's memory is out. */
bool litmus_diff_compare(const verdict_task *task, const chosen_model *const models[2],
                         check_diff *diff);

#endif
