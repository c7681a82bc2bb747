/* Settles a stated launch that has too many executions to search: one execution is run to its end,
 * and the prover shows that no other has a finding. */
#ifndef WORKER_CHECK_STATED_PROOF_H
#define WORKER_CHECK_STATED_PROOF_H

#include "worker/check/trial.h"

/* Like trial_search, for a case that states everything. */
bool stated_proof_search(const kernel_case *job, const kernel_task *task, check_result *result);

#endif
