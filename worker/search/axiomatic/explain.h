/* Turns the events of an execution into the plain data of a result. */
#ifndef WORKER_SEARCH_AXIOMATIC_EXPLAIN_H
#define WORKER_SEARCH_AXIOMATIC_EXPLAIN_H

#include "worker/findings/explain.h"
#include "worker/search/axiomatic/enumerate/execution.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"

result_event axiomatic_explain_event(explainer *out, const execution *found, uint32_t index);

/* The barrier, access or loop at which a thread stops. */
result_event axiomatic_explain_stop(explainer *out, const execution *found, uint32_t thread);

/* `race` is a pair of events to join, or NULL. */
result_witness axiomatic_explain_witness(explainer *out, const execution *found,
                                         const uint32_t *race);

call_path axiomatic_explain_calls(explainer *out, const kernel_knowledge *known,
                                  const instruction *step, size_t context);
/* A step of a kernel's item, with no location or value. */
result_event axiomatic_explain_step(explainer *out, const kernel_space *space, event what,
                                    uint32_t context);

/* An event of a kernel's path, with no value. */
result_event axiomatic_explain_access(explainer *out, const kernel_space *space,
                                      const path_event *access);

#endif
