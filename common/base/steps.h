/* A budget of work. Unlike seconds, steps run out at the same point on every machine, under any
 * load and with any number of threads. A step is about one instruction of a kernel. */
#ifndef COMMON_BASE_STEPS_H
#define COMMON_BASE_STEPS_H

#include "common/base/error.h"

#include <stddef.h>

/* It belongs to one thread. Where a pointer to one is NULL, there is no limit. */
typedef struct {
    uint64_t left;
} step_budget;

static inline uint64_t steps_left(const step_budget *budget)
{
    return budget ? budget->left : UINT64_MAX;
}

/* Takes this many out of a budget, or all that it has left, and gives their number. */
static inline uint64_t steps_take(step_budget *budget, uint64_t steps)
{
    steps = steps < steps_left(budget) ? steps : steps_left(budget);
    if (budget)
        budget->left -= steps;
    return steps;
}

/* Sets ERROR_STEPS and returns false. */
static inline bool steps_run_out(error_info *err)
{
    return error_set(err, ERROR_STEPS, NO_POS, "out of steps");
}

/* If fewer are left, this empties the budget and fails with ERROR_STEPS. */
static inline bool steps_spend(step_budget *budget, uint64_t steps, error_info *err)
{
    return steps_take(budget, steps) == steps || steps_run_out(err);
}

#endif
