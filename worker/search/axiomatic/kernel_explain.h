/* Turns what a kernel's items do into the plain data of a result. */
#ifndef WORKER_SEARCH_AXIOMATIC_KERNEL_EXPLAIN_H
#define WORKER_SEARCH_AXIOMATIC_KERNEL_EXPLAIN_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"

/* "tile[2].x" */
const char *kernel_describe_element(explainer *out, uint32_t object, int64_t offset, uint32_t size);

/* An event or other step of an item, with no location or value. */
result_event kernel_describe_step(explainer *out, const kernel_space *space, event what,
                                  uint32_t context);

/* An event of a path, with no value. */
result_event kernel_describe_access(explainer *out, const kernel_space *space,
                                    const path_event *access);

result_event kernel_describe_event(explainer *out, const execution *found, uint32_t index);

#endif
