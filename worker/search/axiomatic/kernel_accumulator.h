/* What an accumulator counts only for a kernel. Each function that gives a bool is false if memory
 * is out, unless it says otherwise. */
#ifndef WORKER_SEARCH_AXIOMATIC_KERNEL_ACCUMULATOR_H
#define WORKER_SEARCH_AXIOMATIC_KERNEL_ACCUMULATOR_H

#include "worker/search/axiomatic/accumulator.h"
#include "worker/search/axiomatic/enumerate/kernel_pre_execution.h"

typedef struct {
    uint64_t fork;
    int64_t value;
} choice_made;

/* Notes what the next search must explore, even if the filter drops this execution. */
bool kernel_accumulator_steer(accumulator *self, const execution *found);

/* Adds the findings that the model does not define. */
bool kernel_accumulator_count(accumulator *self, const execution *found);

/* Whether an execution counts: it shows something, and passes the filter. Of one that the filter
 * drops it notes what open inputs decided, since other inputs might let it through. */
bool kernel_accumulator_admits(accumulator *self, const execution *found);

finding_identity kernel_race_identity(const execution *found, uint32_t first, uint32_t second);

#endif
