/* The concrete search of a kernel: as it is stated, with a plain guess for whatever is open. */
#ifndef WORKER_CHECK_CONCRETE_H
#define WORKER_CHECK_CONCRETE_H

#include "worker/check/trial.h"

typedef struct {
    /* It has only the findings that nothing open can have caused, and is complete only if it holds
     * for all that is open. It lacks its file, name, model and tools. */
    check_result result;
    LIST(result_finding) doubts; /* the other findings; each message ends with its guess */
    bool **reached;              /* in the case's `work` */
    bool is_cut;                 /* some search did not end */
    bool needs_steps;            /* one ran out of them before any open input had steered it */
    bool has_open_branch, has_open_address;
    uint32_t clean_sub_group; /* if only some sizes of sub-group fail, one that does not; else 0 */
} concrete_search;

/* Each guess gets this many steps. False only if the machine's memory is out. */
bool concrete_run(concrete_search *found, const kernel_case *job, uint64_t steps);

/* Whether there is nothing to guess, apart from the size of a sub-group. */
bool concrete_is_stated(const binding *bound);

/* For a stated launch, warns of the shared accesses that it never reached. False if memory is out.
 */
bool concrete_warn_of_missed(concrete_search *found, const kernel_case *job);

#endif
