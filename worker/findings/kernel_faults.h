/* Words the faults of a single work-item, for finding.c. */
#ifndef WORKER_FINDINGS_KERNEL_FAULTS_H
#define WORKER_FINDINGS_KERNEL_FAULTS_H

#include "worker/findings/explain.h"
#include "worker/ir/fault.h"

/* Fills in a finding that already has its kind and its access, which only FAULT_USE_IN_OUTCOME
 * lacks. `step` is the instruction of that access. */
void kernel_fault_word(explainer *out, const launch *kernel, const instruction *step,
                       const item_fault *fault, result_finding *finding);

#endif
