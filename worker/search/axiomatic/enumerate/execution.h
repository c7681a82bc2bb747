/* One consistent execution, as the search shows it to a visitor. It is valid during the visit. */
#ifndef WORKER_SEARCH_AXIOMATIC_ENUMERATE_EXECUTION_H
#define WORKER_SEARCH_AXIOMATIC_ENUMERATE_EXECUTION_H

#include "worker/cat/consistency.h"
#include "worker/search/axiomatic/enumerate/pre_execution.h"

/* The choices that lead to an execution. One thread meets executions in the order of their keys,
 * so the least key picks the same witness however the work is shared. */
typedef struct {
    const uint32_t *choices;
    uint32_t count;
} execution_key;

typedef struct {
    pre_execution *shape;
    consistency *verdicts;
    consistency *second_verdicts; /* under the visitor's `second_model`, or NULL */
    execution_key key;
    uint64_t stretch; /* keys rise among visits with the same number here */
} execution;

int execution_compare_keys(execution_key a, execution_key b);
execution_key execution_copy_key(const execution *found,
                                 arena *mem); /* no choices if memory is out */

static inline int64_t execution_value(const execution *found, uint32_t access)
{
    return values_get(&found->shape->values, found->shape->values.of_event[access]);
}

/* Fills the value of each term of the final condition, in which the threads' registers count only
 * if they have finished. */
void execution_observe(const execution *found, int64_t *values);

/* Whether the loop bound stopped a thread in a loop that did more than wait. */
bool execution_lost_at_bound(const execution *found, const cat_model *model, uint32_t thread);

typedef struct {
    void *context;
    /* Makes one searching thread's state in `mem`; NULL if memory is out. */
    void *(*create)(void *context, arena *mem);

    bool (*visit)(void *state, const execution *found, error_info *err);
    const cat_model *second_model; /* that the visitor also checks executions against, or NULL */
    /* May be NULL. Called when a value tried on a cycle of a consistent candidate is no solution.
     * Some value that is never tried might be one. */
    void (*reject_guess)(void *state);
} execution_visitor;

#endif
