/* The verdict on one configuration of a kernel under one model, over all that it leaves open. */
#ifndef WORKER_CHECK_ASSESS_H
#define WORKER_CHECK_ASSESS_H

#include "worker/check/trial.h"

typedef struct {
    check_result result; /* lacks its file, name, model and tools */
    bool **reached;      /* by any search; in the case's `work` */
    /* Whether stating more could settle the result. */
    bool rests_on_guess;
    bool is_cut; /* some search did not end, so that it may not have reached all it could */
    /* The launches that were guessed and broke none of the kernel's arrays, the likeliest first. */
    launch_sizes suitable[MOST_SHAPES];
    size_t suitable_count;
    uint32_t clean_sub_group; /* if only some sizes of sub-group fail, one that does not; else 0 */
} assessment;

/* False only if the machine's memory is out. */
bool assess_kernel(assessment *found, const kernel_case *job);

/* Adds to the result's limit the directives that would settle it, if it rests on a guess. It gives
 * values only if the kernel has been checked with those very lines, and has passed. False only if
 * the machine's memory is out. */
bool advice_add(assessment *found, const kernel_case *job);

#endif
