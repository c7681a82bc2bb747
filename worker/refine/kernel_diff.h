/* What differs between the results of one kernel under two models. */
#ifndef WORKER_REFINE_KERNEL_DIFF_H
#define WORKER_REFINE_KERNEL_DIFF_H

#include "worker/check/trial.h"
#include "worker/models/models.h"

/* `diff->sides[i].result` must be set, and be the result under `models[i]`. The job's own model is
 * not used. False only if the machine's memory is out. */
bool kernel_diff_compare(const kernel_case *job, const chosen_model *const models[2],
                         check_diff *diff);

#endif
