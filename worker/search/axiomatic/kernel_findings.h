/* Words a kernel's findings. */
#ifndef WORKER_SEARCH_AXIOMATIC_KERNEL_FINDINGS_H
#define WORKER_SEARCH_AXIOMATIC_KERNEL_FINDINGS_H

#include "worker/search/axiomatic/accumulator.h"
#include "worker/search/axiomatic/kernel_explain.h"

/* A race or a flag must already be described as a litmus test's would be. */
void kernel_finding_describe(explainer *out, const execution *found,
                             const finding_accumulator *seen, result_finding *finding);

/* Under a model with atomicity per location, writes a finding for each variable that has both kinds
 * of access, and returns how many. They come from the paths, since such a model may allow these
 * accesses no execution. */
size_t kernel_findings_of_mixing(explainer *out, const kernel_space *space,
                                 result_finding *findings);

#endif
