/* Where a user may add directives for one configured kernel, so that every other keeps its own. */
#ifndef WORKER_CHECK_INSERTION_H
#define WORKER_CHECK_INSERTION_H

#include "common/result/result.h"
#include "worker/check/configurations.h"

/* `chosen` is one of `all`, and has a kernel. The answer lives in the report's arena. False if
 * memory is out. */
bool insertion_find(result_insertion *found, const configured_kernel_list *all,
                    const configured_kernel *chosen, const compilation_unit_maker *maker);

#endif
