/* The fast search, on a litmus test. For kernels, see worker/kernel/search.h. */
#ifndef WORKER_EXPLORE_EXPLORE_H
#define WORKER_EXPLORE_EXPLORE_H

#include "worker/analysis/verdict.h"

/* Like verdict_reach. `model` must be opencl-phased, or with `is_c11`, rc11, and then the test has
 * no barriers. */
bool explore_litmus(const verdict_task *task, const cat_model *model, bool is_c11,
                    check_result *result);

#endif
