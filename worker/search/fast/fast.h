/* The fast search, on a litmus test. For kernels, see worker/search/search.h. */
#ifndef WORKER_SEARCH_FAST_FAST_H
#define WORKER_SEARCH_FAST_FAST_H

#include "worker/search/axiomatic/verdict.h"

/* Like verdict_search. `model` must be opencl-phased, or with `is_c11`, rc11, and then the test has
 * no barriers. */
bool explore_litmus(const verdict_task *task, const cat_model *model, bool is_c11,
                    check_result *result);

#endif
